// Package proxy makes requests go wrong on their way from Barkeep's processes to the API servers.
package proxy

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Proxy injects faults into any number of routes.
type Proxy struct {
	// Tenants matches the namespaces of tests.
	Tenants *regexp.Regexp
	// Kill kills the process that made a request, and has it started again.
	Kill func(Request)
	// Reveals, if set, reports whether a body has a Secret's value in it.
	Reveals func([]byte) bool

	mu     sync.Mutex
	faults []*Fault
	writes map[string][]Request // by tenant
	// expired holds the watches that cannot be resumed.
	expired sets.Set[stream]
}

// Inject puts a fault in force, and returns it.
func (p *Proxy) Inject(f *Fault) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.proxy, f.cleared = p, make(chan struct{})
	p.faults = append(p.faults, f)
	return f
}

// Writes returns the writes that were attempted for a tenant, or with "" for none, in order.
func (p *Proxy) Writes(tenant string) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes[tenant])
}

// Wrap returns the handler for the calls of a pod on one cluster to the API server of another.
func (p *Proxy) Wrap(from, to, pod string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r := Request{Time: time.Now(), From: from, To: to, Pod: pod}
		body, err := r.describe(req, p.Tenants)
		if err != nil {
			panic(http.ErrAbortHandler) // The caller has gone.
		}
		r.Reveals = r.Write && p.Reveals != nil && p.Reveals(body)
		if f := p.lasting(r, Rewrite); f != nil && r.Write {
			f.strike(r)
			setBody(req, f.Edit(body))
		}
		switch f, mourned := p.admit(r); {
		case mourned:
			hang(req.Context(), f)
		case f != nil:
			p.spoil(w, req, r, f, next)
		case r.Verb == "watch":
			p.watch(w, req, r, next)
		case r.Verb == "list":
			p.list(w, req, r, next)
		default:
			next.ServeHTTP(w, req)
		}
	})
}

// admit logs a request, and returns the fault that strikes it or mourns its caller, if any.
func (p *Proxy) admit(r Request) (fault *Fault, mourned bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Write {
		if p.writes == nil {
			p.writes = map[string][]Request{}
		}
		p.writes[r.Tenant] = append(p.writes[r.Tenant], r)
	}
	for _, f := range p.faults {
		if f.mourns(r) {
			return f, true
		}
		if armed := f.Kind == Outage || f.once() && f.Struck() == nil; !armed || !f.Match(r) {
			continue
		}
		if f.Skip--; f.Skip < 0 {
			f.strike(r)
			return f, false
		}
	}
	return nil, false
}

// lasting returns a fault in force that is of one of the kinds and matches a request, or nil.
func (p *Proxy) lasting(r Request, kinds ...Kind) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.faults {
		if slices.Contains(kinds, f.Kind) && f.Match(r) {
			return f
		}
	}
	return nil
}

func (p *Proxy) spoil(w http.ResponseWriter, req *http.Request, r Request, f *Fault, next http.Handler) {
	switch f.Kind {
	case Conflict:
		refuse(w, http.StatusConflict, metav1.StatusReasonConflict)
		return
	case Throttle: // With no Retry-After, or client-go would retry it unseen.
		refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		return
	case Fail, Outage:
		refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		return
	case KillAfter, DropReply:
		next.ServeHTTP(httptest.NewRecorder(), req.WithContext(context.WithoutCancel(req.Context())))
	}
	if f.Shared {
		hang(req.Context(), f)
	}
	if f.Kind != DropReply {
		p.Kill(r)
	}
	panic(http.ErrAbortHandler)
}

// hang never answers, and never returns.
func hang(ctx context.Context, f *Fault) {
	select {
	case <-ctx.Done():
	case <-f.cleared:
	}
	panic(http.ErrAbortHandler)
}

func refuse(w http.ResponseWriter, code int, reason metav1.StatusReason) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{ // It fails only if the caller has gone.
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: "injected fault: " + string(reason),
	})
}
