package dashboard

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/hub/fleet"
)

//go:embed web
var embedded embed.FS

// policy lets the page load its own files and nothing else. With no Trusted Types policy, the
// browser refuses every way of turning a string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// viewer is whoever a request comes from. All that a handler knows of the fleet, it has from here.
type viewer struct {
	// name is empty on a person's own machine, and hub on the hosted dashboard.
	name, hub string
	// client has their rights, and snapshot returns what those let them see now.
	client   client.WithWatch
	snapshot func(context.Context) (*fleet.Snapshot, error)
	// rights is nil where the dashboard has no buttons.
	rights     fleet.Reader
	logStreams *atomic.Int32
}

// handler answers one viewer.
type handler func(viewer, http.ResponseWriter, *http.Request)

// newMux routes the page and what it reads. admit finds a request's viewer, or turns it away.
func newMux(admit func(handler) http.Handler) *http.ServeMux {
	files, err := fs.Sub(embedded, "web")
	utilruntime.Must(err)
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	for pattern, h := range map[string]handler{
		"GET /api/{$}":                               live(overviewOf),
		"GET /api/bars/{namespace}/{name}":           live(barPageOf),
		"GET /api/clusters/{name}":                   live(clusterPageOf),
		"GET /api/bars/{namespace}/{name}/revisions": viewer.revisions,
		"POST /api/clusters/{name}/log":              viewer.log,
	} {
		mux.Handle(pattern, sameOrigin(admit(h)))
	}
	return mux
}

// sameOrigin refuses the requests that a browser makes for another site, those that only read included.
func sameOrigin(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asWrite := *r
		asWrite.Method = http.MethodPost // The protection lets every GET pass.
		if err := protection.Check(&asWrite); err != nil {
			http.Error(w, "The dashboard takes no request from another site.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// serveUntil answers on a listener until ctx ends.
func serveUntil(ctx context.Context, listener net.Listener, h http.Handler) error {
	server := &http.Server{
		Handler:           withHeaders(h),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// Streams end with ctx, and get a moment to delete their requests for logs.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
