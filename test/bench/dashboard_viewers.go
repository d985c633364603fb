package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/test/bench/report"
)

// rank is how much a viewer may read.
type rank int

const (
	administrator rank = iota
	// A tenant may list the Bars of one namespace, and a fleetTenant also the BarWorks and clusters.
	tenant
	fleetTenant
)

// ranks are those of each team's viewers.
var ranks = []rank{administrator, tenant, fleetTenant, tenant, fleetTenant}

const (
	viewersNamespace = "viewers"
	fleetReaderRole  = "fleet-reader"
	overviewPath     = "/api/"
	// failureMark begins the message of a failure, and its number follows.
	failureMark = "failure #"
)

var (
	failureNumber = regexp.MustCompile(failureMark + `(\d+) `)
	teamName      = regexp.MustCompile(`team\d{4}`)
)

func barPath(name string) string     { return "/api/bars/" + name + "/" + name }
func clusterPath(name string) string { return "/api/clusters/" + name }

// failuresIn returns the numbers of the failures that some text tells of.
func failuresIn(text []byte) (numbers []int) {
	for _, match := range failureNumber.FindAllSubmatch(text, -1) {
		number, _ := strconv.Atoi(string(match[1]))
		numbers = append(numbers, number)
	}
	return numbers
}

// viewer is one person at the dashboard.
type viewer struct {
	fleet       *dashboardFleet
	name, token string
	rank        rank
	// bar is the one whose page they have open. A tenant may see no other.
	bar     string
	streams []stream
	cookies []*http.Cookie
}

// enrol makes the viewers, team by team.
func (f *dashboardFleet) enrol(ctx context.Context) error {
	list := func(group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"list"}}
	}
	role := &rbacv1.ClusterRole{ObjectMeta: named("", fleetReaderRole), Rules: []rbacv1.PolicyRule{
		list(api.GroupVersion.Group, "barworks"),
		list(clusterv1.GroupName, "managedclusters"),
		list(addonv1alpha1.GroupName, "managedclusteraddons"),
	}}
	if err := errors.Join(f.hub.createNamespace(ctx, viewersNamespace), f.hub.Create(ctx, role)); err != nil {
		return err
	}
	for i, name := range numbered("viewer", f.viewers) {
		v := &viewer{fleet: f, name: name, rank: ranks[i%len(ranks)], bar: f.bars[i/len(ranks)%teams]}
		for _, path := range v.paths(f.clusters[(i+i/len(ranks))%min(watchedClusters, len(f.clusters))]) {
			v.streams = append(v.streams, stream{v, path})
		}
		f.people = append(f.people, v)
	}
	return each(ctx, f.people, func(ctx context.Context, v *viewer) error { return v.enrol(ctx, f.hub) })
}

// enrol gives the viewer a ServiceAccount with the rights of their rank, and its token.
func (v *viewer) enrol(ctx context.Context, hub *access) (err error) {
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: viewersNamespace, Name: v.name}}
	role := func(name string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
	}
	err = errors.Join(
		hub.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named(viewersNamespace, v.name)}),
		hub.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: named(v.bar, v.name), Subjects: subjects, RoleRef: role("barkeep-view")}))
	if wider := map[rank]string{administrator: "cluster-admin", fleetTenant: fleetReaderRole}[v.rank]; wider != "" && err == nil {
		err = hub.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: named("", v.name), Subjects: subjects, RoleRef: role(wider)})
	}
	if err == nil {
		v.token, err = tokenOf(ctx, hub, viewersNamespace, v.name)
	}
	return err
}

func tokenOf(ctx context.Context, hub *access, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{}
	err := hub.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: named(namespace, name)}, request)
	return request.Status.Token, err
}

func (v *viewer) paths(cluster string) []string {
	return []string{overviewPath, barPath(v.bar), clusterPath(cluster)}
}

// send makes a request on a connection of its own. Any answer but a success is an error.
func (v *viewer) send(ctx context.Context, method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, v.fleet.server.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Close = true
	for _, cookie := range v.cookies {
		request.AddCookie(cookie)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	message, _ := io.ReadAll(response.Body) // The status says enough without it.
	return nil, fmt.Errorf("%s: %s %s: %s: %s", v.name, method, path, response.Status, message)
}

// post sends a text, and keeps the cookies of the answer.
func (v *viewer) post(ctx context.Context, path, body string) error {
	ctx, cancel := context.WithTimeout(ctx, v.fleet.deadline)
	defer cancel()
	response, err := v.send(ctx, http.MethodPost, path, body)
	if err != nil {
		return err
	}
	v.cookies = response.Cookies()
	return response.Body.Close()
}

// firstPage starts a new session. It times the sign-in, in which the server asks for the person's rights, and then the overview.
func (v *viewer) firstPage(ctx context.Context) (signIn, page report.Sample, err error) {
	v.cookies = nil
	start := time.Now()
	if err := v.post(ctx, "/auth/token", v.token); err != nil {
		return signIn, page, err
	}
	signIn.Value = time.Since(start).Seconds()
	page, err = v.timePage(ctx, overviewPath)
	return signIn, page, err
}

// timePage opens a page, and returns the time until the whole of its first event has come.
func (v *viewer) timePage(ctx context.Context, path string) (report.Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, v.fleet.deadline)
	defer cancel()
	start := time.Now()
	response, err := v.send(ctx, http.MethodGet, path, "")
	if err != nil {
		return report.Sample{}, err
	}
	defer response.Body.Close()
	event, err := v.read(bufio.NewReader(response.Body))
	took := report.Sample{Value: time.Since(start).Seconds()}
	// A tenant has nothing on the page of a healthy cluster.
	if empty := v.rank == tenant && strings.HasPrefix(path, clusterPath("")); err == nil && !empty && !teamName.Match(event) {
		err = fmt.Errorf("%s got no Bar on %s: %s", v.name, path, event)
	}
	return took, err
}

// read returns the next line of a stream, or an error if it names a team that the viewer may not see.
func (v *viewer) read(events *bufio.Reader) ([]byte, error) {
	line, err := events.ReadBytes('\n')
	if err != nil {
		return nil, fmt.Errorf("a stream of %s ended: %w", v.name, err)
	}
	for _, team := range teamName.FindAll(line, -1) {
		if v.rank != administrator && string(team) != v.bar {
			return nil, fmt.Errorf("%s, a tenant of %s, was told of %s", v.name, v.bar, team)
		}
	}
	return line, nil
}

// stream is a page that a viewer keeps open.
type stream struct {
	viewer *viewer
	path   string
}

// shows returns the fact that the stream has told of a failure.
func (s stream) shows(failure int) fact {
	return fact{stage: shown, name: s.viewer.name + s.path, version: failure}
}

// hold opens the stream, and records what it shows until ctx ends. If it ends sooner, lost is told why.
func (s stream) hold(ctx context.Context, pages *timeline, lost func(error)) error {
	response, err := s.viewer.send(ctx, http.MethodGet, s.path, "") //nolint:bodyclose // The goroutine closes it.
	if err != nil {
		return err
	}
	go func() {
		defer response.Body.Close()
		for events := bufio.NewReader(response.Body); ; {
			line, err := s.viewer.read(events)
			if err != nil {
				lost(err)
				return
			}
			for _, number := range failuresIn(line) {
				pages.see(s.shows(number).String(), s.shows(number))
			}
		}
	}()
	return nil
}
