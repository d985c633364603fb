package proxy

import (
	"bytes"
	"io"
	"net/http"
	"path"
	"regexp"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/transport"
)

// Request is a call from a Barkeep pod to an API server.
type Request struct {
	Time time.Time
	// From is the cluster that Pod runs on, and To the cluster that it calls.
	From, To, Pod string
	// Verb is as in RBAC. Resource includes any subresource, as in bars/status.
	Verb, Resource string
	// Namespace is the one in the URL, and Tenant the test's namespace that the URL or the body names.
	Namespace, Tenant string
	// As is the user that the caller impersonates, if any.
	As string
	// Write is true if it is meant to change something.
	Write bool
	// Reveals is true if Proxy.Reveals holds for the body of a write.
	Reveals bool
}

func (r Request) String() string {
	return r.From + ": " + r.Verb + " " + r.Resource + " in " + path.Join(r.To, r.Namespace)
}

var (
	infos  = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	writes = sets.New("create", "update", "patch", "delete", "deletecollection")
)

// describe fills in what a request asks for, and returns its body, which it leaves to be read again.
func (r *Request) describe(req *http.Request, tenants *regexp.Regexp) ([]byte, error) {
	info, err := infos.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	r.Verb, r.Resource, r.Namespace = info.Verb, path.Join(info.Resource, info.Subresource), info.Namespace
	r.Tenant, r.As = tenants.FindString(req.URL.Path), req.Header.Get(transport.ImpersonateUserHeader)
	// A review of rights is created, and changes nothing.
	if !writes.Has(r.Verb) || info.APIGroup == authorizationv1.GroupName {
		return nil, nil
	}
	body, err := io.ReadAll(req.Body)
	setBody(req, body)
	if r.Write = !req.URL.Query().Has("dryRun"); r.Tenant == "" {
		r.Tenant = string(tenants.Find(body))
	}
	return body, err
}

func setBody(req *http.Request, body []byte) {
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}
