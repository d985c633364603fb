package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// storedDir has a folder for each release, with a file for each cluster. They are never edited.
const storedDir = "testdata/stored"

var capture = flag.Bool("capture", false, "store this release's objects in "+storedDir)

// storage is one release's stored objects, in a namespace that is named for it.
type storage struct {
	*env
	dir  string
	bars []string
	// uids pairs each stored UID with that of the restored object.
	uids []string
	// written are the stored objects as restored, whose specs must not be written again.
	written map[*sandbox.Cluster][]*unstructured.Unstructured
}

func newStorage(base *env, release string) *storage {
	e := *base
	e.ns = "stored-" + strings.ReplaceAll(release, ".", "-")
	e.create(hub, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
	e.bind("global")
	e.t.Cleanup(func() {
		_ = hub.Client.DeleteAllOf(e.ctx, &api.Bar{}, client.InNamespace(e.ns))
		_ = hub.Client.DeleteAllOf(e.ctx, &networkingv1.Ingress{}, client.InNamespace(e.ns))
	})
	return &storage{env: &e, dir: filepath.Join(storedDir, release), written: map[*sandbox.Cluster][]*unstructured.Unstructured{}}
}

// TestWhatEveryReleaseStoredIsLoadedAndLeftAlone starts this build on what each release left behind.
func TestWhatEveryReleaseStoredIsLoadedAndLeftAlone(t *testing.T) {
	e := alone(t)
	if *capture {
		newStorage(e, manifests.Release).capture()
		return
	}
	e.Expect(filepath.Join(storedDir, manifests.Release)).To(BeADirectory(), "see Releasing in CONTRIBUTING.md")
	dirs, err := filepath.Glob(filepath.Join(storedDir, "v*"))
	e.Expect(err).NotTo(HaveOccurred())

	hub.StopBarkeep()
	cluster1.StopBarkeep()
	var releases []*storage
	for _, dir := range dirs {
		s := newStorage(e, filepath.Base(dir))
		s.createNamespace(cluster1)
		s.restore(hub)
		s.restore(cluster1)
		releases = append(releases, s)
	}
	e.delete(hub, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: api.LeaderLease}}) // Spares the wait for it to lapse.
	e.Expect(errors.Join(hub.StartBarkeep(), cluster1.StartBarkeep())).To(Succeed())
	for _, s := range releases {
		s.expectLeftAlone()
	}
}

// capture runs source.yaml, and stores what comes of it. Owners come before what refers to their UIDs.
func (s *storage) capture() {
	s.Expect(os.Mkdir(s.dir, 0o755)).To(Succeed(), "a release is captured once")
	s.mustKubectl(hub, "create", "-f", filepath.Join(storedDir, "source.yaml"))
	for _, bar := range s.waitAllReady(1) {
		s.waitBar(bar.Name, func(g Gomega, bar *api.Bar) { g.Expect(bar.Status.Rollout.LastGoodRevision).NotTo(BeEmpty()) })
	}
	ofNamespace := api.LabelNamespace + "=" + s.ns
	s.Eventually(func() string {
		return s.mustKubectl(hub, "get", "barworks", "-A", "-l", ofNamespace+","+api.LabelIngress, "-o", "jsonpath={.items[*].status.outcome}")
	}).Should(BeEquivalentTo(api.OutcomeHealthy))
	s.store(hub, []string{"configmap/settings"}, []string{"bars,controllerrevisions,ingresses"}, []string{"barworks", "-A", "-l", ofNamespace})
	s.store(cluster1, []string{"configmaps,serviceaccounts,services,poddisruptionbudgets,deployments,daemonsets", "-l", api.LabelBar},
		[]string{"ingresses"}, []string{"appliedbars", "-l", ofNamespace})
}

func (s *storage) store(c *sandbox.Cluster, queries ...[]string) {
	out := "# Captured from " + manifests.Release + ". DO NOT EDIT.\n"
	for _, query := range queries {
		found, err := runtime.Decode(unstructured.UnstructuredJSONScheme,
			[]byte(s.mustKubectl(c, append([]string{"get", "-o", "json", "--show-managed-fields"}, query...)...)))
		s.Expect(err).NotTo(HaveOccurred())
		list, ok := found.(*unstructured.UnstructuredList)
		if !ok {
			list = &unstructured.UnstructuredList{Items: []unstructured.Unstructured{*found.(*unstructured.Unstructured)}}
		}
		for _, obj := range list.Items {
			s.Expect(obj.GetGeneration()).To(BeNumerically("<=", 1), "a restored %s would have generation 1", obj.GetKind())
			obj.SetResourceVersion("")
			unstructured.RemoveNestedField(obj.Object, "spec", "clusterIP") // It may be taken.
			unstructured.RemoveNestedField(obj.Object, "spec", "clusterIPs")
			data, err := yaml.Marshal(obj.Object)
			s.Expect(err).NotTo(HaveOccurred())
			out += "---\n" + string(data)
		}
	}
	s.Expect(os.WriteFile(filepath.Join(s.dir, c.Name+".yaml"), []byte(out), 0o644)).To(Succeed())
}

// restore puts a cluster's stored objects back, with Barkeep's statuses and everyone's field ownership.
func (s *storage) restore(c *sandbox.Cluster) {
	objects, err := manifests.Read(os.DirFS(s.dir), c.Name+".yaml")
	s.Expect(err).NotTo(HaveOccurred())
	strict := client.WithFieldValidation(c.Client, metav1.FieldValidationStrict)
	for _, stored := range objects {
		data, err := stored.MarshalJSON()
		s.Expect(err).NotTo(HaveOccurred())
		data = []byte(strings.NewReplacer(s.uids...).Replace(string(data)))
		s.Expect(stored.UnmarshalJSON(data)).To(Succeed())
		s.expectLoads(data)

		live := stored.DeepCopy()
		live.SetUID("")
		s.Expect(strict.Create(s.ctx, live)).To(Succeed())
		s.uids = append(s.uids, string(stored.GetUID()), string(live.GetUID()))
		if stored.GetAPIVersion() == api.GroupVersion.String() {
			live.Object["status"] = stored.Object["status"]
			s.Expect(strict.Status().Update(s.ctx, live)).To(Succeed())
		}
		owners, err := json.Marshal(stored.GetManagedFields())
		s.Expect(err).NotTo(HaveOccurred())
		s.patch(c, live, "metadata: {managedFields: "+string(owners)+"}")

		if stored.GetKind() == "Bar" {
			s.bars = append(s.bars, stored.GetName())
		} else if stored.GetKind() != "Service" {
			s.written[c] = append(s.written[c], live)
		}
	}
}

// expectLoads checks that the Go types have a place for every field, and that a revision could be rolled back to.
func (s *storage) expectLoads(data []byte) {
	typed, _, err := serializer.NewCodecFactory(sandbox.Scheme, serializer.EnableStrict).UniversalDeserializer().Decode(data, nil, nil)
	s.Expect(err).NotTo(HaveOccurred())
	if stored, ok := typed.(*appsv1.ControllerRevision); ok {
		s.Expect((&revision.Entry{ControllerRevision: *stored}).Decode()).NotTo(BeNil())
	}
}

// expectLeftAlone has the hub and the agent each go over every Bar, and checks that they changed nothing.
func (s *storage) expectLeftAlone() {
	revisions := func() string { return s.mustKubectl(hub, "get", "controllerrevisions", "-o", "name") }
	before := revisions()
	for _, name := range s.bars {
		s.expectRestored(cluster1, &corev1.Service{ObjectMeta: s.meta(name)})
		s.Eventually(func(g Gomega) *api.Repair { return reread(s.env, g, hub, s.work(cluster1, name)).Status.LastRepair }).
			Should(HaveField("Kind", "Service"))
		s.editBar(name, "maxRemovals: 7")
		s.waitReady(name, 1)
		s.Expect(reread(s.env, s, hub, s.work(cluster1, name)).Status.Repairs).To(BeEquivalentTo(1), "something else was taken for drift")
	}
	s.Expect(revisions()).To(Equal(before))
	for c, objects := range s.written {
		for _, was := range objects {
			now := reread(s.env, s, c, was.DeepCopy())
			for _, path := range [][]string{{"spec"}, {"data"}, {"metadata", "uid"}, {"metadata", "generation"}} {
				want, _, _ := unstructured.NestedFieldNoCopy(was.Object, path...)
				got, _, _ := unstructured.NestedFieldNoCopy(now.Object, path...)
				s.Expect([]any{got}).To(BeComparableTo([]any{want}), "%s %s on %s: %v", was.GetKind(), was.GetName(), c.Name, path)
			}
		}
	}
}
