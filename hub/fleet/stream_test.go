package fleet

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

const twoWorks = `{"kind":"BarWorkList","apiVersion":"barkeep.dev/v1alpha1","metadata":{"continue":"more"},"items":[
{"metadata":{"name":"a","managedFields":[{"manager":"x"}]},
 "spec":{"issuedAt":"2026-01-01T00:00:00.000001Z","manifests":[{"kind":"Service"}],"unknown":1},"status":{"outcome":"Healthy"}},
{"metadata":{"name":"b"},"spec":{"compressed":"AAEC"}}]}`

// streamFrom returns a client of a server that has only BarWorks, and lists them with a handler.
func streamFrom(t *testing.T, list http.HandlerFunc) *streamingClient {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/apis/barkeep.dev/v1alpha1/barworks", list)
	for path, discovery := range map[string]string{
		"/api":                       `{}`,
		"/apis":                      `{"groups":[{"name":"barkeep.dev","versions":[{"version":"v1alpha1"}]}]}`,
		"/apis/barkeep.dev/v1alpha1": `{"resources":[{"name":"barworks","kind":"BarWork","namespaced":true}]}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, discovery) })
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Connection", "close") // net/http itself repeats a request that a used connection has lost.
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	c, err := newStreamingClient(&rest.Config{Host: server.URL})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

func TestAStreamedListIsClientGosButForManagedFields(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	c := streamFrom(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		if r.UserAgent() == rest.DefaultKubernetesUserAgent() && r.FormValue("limit") == "2" {
			fmt.Fprint(w, twoWorks)
		}
	})
	var got, want api.BarWorkList
	g.Expect(c.List(t.Context(), &got, client.Limit(2))).To(Succeed())
	g.Expect(c.WithWatch.List(t.Context(), &want, client.Limit(2))).To(Succeed())
	want.Items[0].ManagedFields = nil
	g.Expect(got.Items).To(Equal(want.Items))
	g.Expect(got.Continue).To(Equal("more"))
}

func TestAStreamedListThatIsRefusedOrCutShortFails(t *testing.T) {
	g := NewWithT(t)
	refused := streamFrom(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusGone)
		fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}`)
	})
	g.Expect(refused.List(t.Context(), &api.BarWorkList{})).To(MatchError(apierrors.IsResourceExpired, "IsResourceExpired"))
	cut := streamFrom(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, twoWorks[:len(twoWorks)-2]) })
	g.Expect(cut.List(t.Context(), &api.BarWorkList{})).To(MatchError(ContainSubstring("decoding barworks")))
}
