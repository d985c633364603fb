package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/manifests"
	"github.com/barkeep-dev/barkeep/test/sandbox"
)

// storedDir has a folder for each release, with a file for each cluster. They are never edited.
const storedDir = "testdata/stored"

var capture = flag.Bool("capture", false, "store this release's objects in "+storedDir)

// spareFields has, by kind, a field of the spec that can be edited to bring an object to its stored generation.
var spareFields = map[string]string{
	"Bar": "maxRemovals", "BarWork": "revision", "AppliedBar": "revision",
	"Deployment": "revisionHistoryLimit", "DaemonSet": "revisionHistoryLimit", "StatefulSet": "revisionHistoryLimit",
}

// storage is one release's stored objects, in a namespace that is named for it.
type storage struct {
	*env
	dir  string
	bars []*api.Bar
	// uids pairs each stored UID with that of the restored object.
	uids []string
	// written are the stored objects as restored, whose specs must not be written again.
	written map[*sandbox.Cluster][]*unstructured.Unstructured
}

func newStorage(base *env, release string) *storage {
	e := *base
	e.ns = "stored-" + strings.ReplaceAll(release, ".", "-")
	e.asTenant().MoveIn()
	e.t.Cleanup(func() {
		_ = hub.Client.DeleteAllOf(e.ctx, &api.Bar{}, client.InNamespace(e.ns))
		_ = hub.Client.DeleteAllOf(e.ctx, &networkingv1.Ingress{}, client.InNamespace(e.ns))
		_ = hub.Client.Delete(e.ctx, &api.BarGrant{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
		_ = hub.Client.Delete(e.ctx, &admissionv1.ValidatingAdmissionPolicyBinding{
			ObjectMeta: metav1.ObjectMeta{Name: api.ProtectionBinding(e.ns)},
		})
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

	var releases []*storage
	e.whileStopped(func() {
		for _, dir := range dirs {
			s := newStorage(e, filepath.Base(dir))
			s.restore(hub)
			s.restore(cluster1)
			releases = append(releases, s)
		}
		for _, s := range releases {
			s.waitForPods()
		}
	})
	for _, s := range releases {
		s.expectLeftAlone()
	}
}

// whileStopped does something while neither the hub controller nor the agent of cluster1 runs.
func (e *env) whileStopped(do func()) {
	hub.StopBarkeep()
	cluster1.StopBarkeep()
	do()
	// This spares the wait for the Lease to lapse.
	e.delete(hub, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "barkeep-system", Name: api.LeaderLease}})
	e.Expect(errors.Join(hub.StartBarkeep(), cluster1.StartBarkeep())).To(Succeed())
}

// restore puts a cluster's stored objects back, with Barkeep's statuses and everyone's field ownership.
func (s *storage) restore(c *sandbox.Cluster) {
	objects, err := manifests.Read(os.DirFS(s.dir), c.Name+".yaml")
	s.Expect(err).NotTo(HaveOccurred())
	isNamespace := func(obj *unstructured.Unstructured) bool { return obj.GetKind() == "Namespace" }
	if c != hub && !slices.ContainsFunc(objects, isNamespace) {
		s.createNamespace(c)
	}
	for _, stored := range objects {
		data, err := stored.MarshalJSON()
		s.Expect(err).NotTo(HaveOccurred())
		data = []byte(strings.NewReplacer(s.uids...).Replace(string(data)))
		s.Expect(stored.UnmarshalJSON(data)).To(Succeed())
		if sandbox.Scheme.Recognizes(stored.GroupVersionKind()) {
			s.load(data)
		}

		live := s.recreate(c, stored)
		s.uids = append(s.uids, string(stored.GetUID()), string(live.GetUID()))
		if status, has := stored.Object["status"]; has && stored.GetAPIVersion() == api.GroupVersion.String() {
			live.Object["status"] = status
			s.Expect(strictly(c).Status().Update(s.ctx, live)).To(Succeed())
		}
		owners, err := json.Marshal(stored.GetManagedFields())
		s.Expect(err).NotTo(HaveOccurred())
		s.patch(c, live, "metadata: {managedFields: "+string(owners)+"}")

		if kind := stored.GetKind(); kind != "Bar" && kind != "Service" {
			s.written[c] = append(s.written[c], live)
		}
	}
}

func strictly(c *sandbox.Cluster) client.Client {
	return client.WithFieldValidation(c.Client, metav1.FieldValidationStrict)
}

// recreate creates a stored object, and edits it until it has its generation, which statuses and inventories refer to.
func (s *storage) recreate(c *sandbox.Cluster, stored *unstructured.Unstructured) *unstructured.Unstructured {
	live := stored.DeepCopy()
	live.SetUID("")
	// The fleet has its own keys and BarAgent. The stored ones take their place, under the same owners.
	if own := stored.DeepCopy(); c.Client.Get(s.ctx, client.ObjectKeyFromObject(own), own) == nil {
		live.SetOwnerReferences(own.GetOwnerReferences())
		s.delete(c, own)
	}
	field := spareFields[stored.GetKind()]
	valueAt := func(generation int64) any {
		value, _, _ := unstructured.NestedFieldNoCopy(stored.Object, "spec", field)
		if generation == stored.GetGeneration() {
			return value
		}
		if _, isText := value.(string); isText {
			return fmt.Sprint(generation)
		}
		return 100 + generation
	}
	if stored.GetGeneration() > 1 {
		s.Expect(unstructured.SetNestedField(live.Object, valueAt(1), "spec", field)).To(Succeed())
	}
	// A restored CustomResourceDefinition takes a moment to be served.
	s.Eventually(func() error { return strictly(c).Create(s.ctx, live) }).Should(Succeed())
	for generation := int64(2); generation <= stored.GetGeneration(); generation++ {
		edit, err := json.Marshal(map[string]any{field: valueAt(generation)})
		s.Expect(err).NotTo(HaveOccurred())
		s.patch(c, live, "spec: "+string(edit))
	}
	s.Expect(live.GetGeneration()).To(Equal(stored.GetGeneration()), "%s %s", stored.GetKind(), stored.GetName())
	return live
}

// load checks that the Go types have a place for every field, and that a revision could be rolled back to. It notes the Bars.
func (s *storage) load(data []byte) {
	typed, _, err := serializer.NewCodecFactory(sandbox.Scheme, serializer.EnableStrict).UniversalDeserializer().Decode(data, nil, nil)
	s.Expect(err).NotTo(HaveOccurred())
	switch stored := typed.(type) {
	case *appsv1.ControllerRevision:
		s.Expect((&revision.Entry{ControllerRevision: *stored}).Decode()).NotTo(BeNil())
	case *api.Bar:
		s.bars = append(s.bars, stored)
	}
}

// waitForPods waits until the workloads run, as they did when they were stored. A stored rollout's deadline has long passed.
func (s *storage) waitForPods() {
	s.mustKubectl(cluster1, "rollout", "status", "deployments,daemonsets,statefulsets", "--timeout", patience.String())
	for _, obj := range s.written[cluster1] {
		if obj.GetKind() == "Job" {
			s.mustKubectl(cluster1, "wait", "job/"+obj.GetName(), "--for=condition=Complete", "--timeout", patience.String())
		}
	}
}

// expectLeftAlone has the hub and the agent each go over every Bar, and checks that they changed nothing.
func (s *storage) expectLeftAlone() {
	for _, stored := range s.bars {
		s.expectResumed(stored)
	}
	var revisions []string
	for c, objects := range s.written {
		for _, was := range objects {
			s.expectUnchanged(c, was)
			if was.GetKind() == "ControllerRevision" {
				revisions = append(revisions, "controllerrevision.apps/"+was.GetName())
			}
		}
	}
	s.Expect(strings.Fields(s.mustKubectl(hub, "get", "controllerrevisions", "-o", "name"))).To(ConsistOf(revisions))
	s.expectEnvelopesOpen()
}

// expectResumed has a Bar repaired and edited, and waits until it stands as it was stored.
func (s *storage) expectResumed(stored *api.Bar) {
	name, was := stored.Name, stored.Status.Rollout
	report := func(g Gomega) api.WorkStatus { return reread(s.env, g, hub, s.work(cluster1, name)).Status }
	s.expectRestored(cluster1, &corev1.Service{ObjectMeta: s.meta(name)})
	s.Eventually(report).Should(HaveField("LastRepair", HaveValue(HaveField("Kind", "Service"))))
	s.editBar(name, "maxRemovals: 7")
	s.waitBar(name, func(g Gomega, bar *api.Bar) {
		g.Expect(ready(bar).Status).To(Equal(ready(stored).Status))
		g.Expect(bar.Status.Compliant).To(Equal(stored.Status.Compliant))
		g.Expect(bar.Status.Clusters).To(Equal(stored.Status.Clusters))
		g.Expect(bar.Status.Rollout.RolloutState).To(BeComparableTo(was.RolloutState))
	})
	s.Expect(report(s).Repairs).To(BeEquivalentTo(1), "something else of %s was taken for drift", name)
}

func (s *storage) expectUnchanged(c *sandbox.Cluster, was *unstructured.Unstructured) {
	now := reread(s.env, s, c, was.DeepCopy())
	for _, path := range [][]string{{"spec"}, {"data"}, {"metadata", "uid"}, {"metadata", "generation"}} {
		want, _, _ := unstructured.NestedFieldNoCopy(was.Object, path...)
		got, _, _ := unstructured.NestedFieldNoCopy(now.Object, path...)
		s.Expect([]any{got}).To(BeComparableTo([]any{want}), "%s %s on %s: %v", was.GetKind(), was.GetName(), c.Name, path)
	}
}

// expectEnvelopesOpen deletes each Secret that was sent. It must come back from its stored envelope, with its value.
func (s *storage) expectEnvelopesOpen() {
	for _, obj := range s.written[cluster1] {
		if obj.GetKind() != "AppliedBar" {
			continue
		}
		var applied api.AppliedBar
		s.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &applied)).To(Succeed())
		for _, envelope := range applied.Spec.Secrets {
			sent := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: envelope.ObjectRef().In(s.ns), Name: envelope.Name}}
			values := reread(s.env, s, cluster1, sent.DeepCopy()).Data
			s.expectRestored(cluster1, sent)
			s.Expect(reread(s.env, s, cluster1, &corev1.Secret{ObjectMeta: sent.ObjectMeta}).Data).To(Equal(values))
		}
	}
}
