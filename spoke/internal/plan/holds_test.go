package plan_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/spoke/health"
	"github.com/barkeep-dev/barkeep/spoke/internal/plan"
	"github.com/barkeep-dev/barkeep/spoke/objects"
)

const (
	migration = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations:
  {barkeep.dev/step: "-1", barkeep.dev/job-content: new}}, spec: {template: {spec: {serviceAccountName: db}}}}`
	account = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: db}}`
	binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: bind},
  roleRef: {kind: Role, name: read}, subjects: [{kind: ServiceAccount, name: db}]}`
	role    = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: read}}`
	server  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: server}, spec: {template: {metadata: {labels: {a: b}}}}}`
	service = `{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {a: b}}}`
	webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook},
  webhooks: [{name: a, clientConfig: {service: {namespace: shop, name: front}}}]}`
	definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd},
  spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}}`
	widget = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: widget}}`
)

// application is a work whose objects are all missing, unless a test says otherwise.
type application struct {
	plan.Input
	// health has the objects, by name, that are not healthy once they are applied.
	health map[string]health.Report
}

func newApplication(g Gomega, attempt string, manifests ...string) *application {
	work := spec()
	work.Level, work.Attempt = api.LevelCluster, attempt
	for _, text := range manifests {
		var m api.Manifest
		var err error
		m.Raw, err = yaml.YAMLToJSON([]byte(text))
		g.Expect(err).NotTo(HaveOccurred())
		work.Manifests = append(work.Manifests, m)
	}
	parsed, err := objects.Parse(work)
	g.Expect(err).NotTo(HaveOccurred())
	a := &application{health: map[string]health.Report{}}
	a.RepairAt = func(api.ObjectRef) time.Time { return time.Time{} }
	a.Stuck = func(*objects.Item) bool { return false }
	for _, m := range parsed {
		a.Items = append(a.Items, &objects.Item{Manifest: m, State: objects.Missing})
	}
	return a
}

func (a *application) item(name string) *objects.Item {
	return a.Items[slices.IndexFunc(a.Items, func(item *objects.Item) bool { return item.Name == name })]
}

func (a *application) exists(name string, state objects.State) {
	item := a.item(name)
	item.State, item.Live = state, item.Object
}

// written carries out one pass, and returns the names of the objects that it writes.
func (a *application) written() (names []string) {
	p := plan.New(a.Input)
	run := p.Start(func(task plan.Task) health.Report {
		if report, set := a.health[task.Name]; set {
			return report
		}
		return health.Healthy("")
	})
	for group, tasks := range p.Groups {
		for _, task := range tasks {
			if (task.Verb.IsChange() || task.Verb == plan.Repair) && run.Hold(group, task).Outcome == "" {
				a.exists(task.Name, objects.InSync)
				names = append(names, task.Name)
			}
		}
	}
	return names
}

func withPods(report health.Report, available int32) health.Report {
	report.Pods = &api.PodCounts{Desired: 2, Available: available}
	return report
}

func TestAStepBringsWhatItsPodsNeedAndHoldsBackChangesButNoRepair(t *testing.T) {
	g := NewWithT(t)
	a := newApplication(g, "", server, service, role, binding, account, migration)
	a.health["migrate"] = health.Failed(api.ReasonJobFailed, "")
	a.exists("front", objects.Drifted)
	g.Expect(a.written()).To(Equal([]string{"db", "read", "bind", "migrate", "front"}))
	g.Expect(a.written()).To(BeEmpty())
	a.Rollback = true
	g.Expect(a.written()).To(Equal([]string{"server"}), "a rollback waits for no failure")
}

func TestAWorkloadThatIsAheadOfTheInventoryIsChangedAndNotRepaired(t *testing.T) {
	g := NewWithT(t)
	a := newApplication(g, "", server)
	a.exists("server", objects.Drifted)
	g.Expect(a.Task(a.item("server")).Verb).To(Equal(plan.Repair))

	live := a.item("server").Live
	live.SetAnnotations(map[string]string{api.AnnotationHash: "of a later manifest"})
	live.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: api.FieldManager, Operation: metav1.ManagedFieldsOperationApply,
		FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{"f:` + api.AnnotationHash + `":{}}}}`),
	}})
	g.Expect(a.Task(a.item("server")).Verb).To(Equal(plan.Update))
}

func TestACustomResourceWaitsOnlyForItsDefinitionAndAWebhookOnlyForItsBackend(t *testing.T) {
	g := NewWithT(t)
	a := newApplication(g, "", widget, webhook, server, service, definition)
	a.health["crd"], a.health["server"] = health.Progressing(""), withPods(health.Progressing(""), 1)
	g.Expect(a.written()).To(Equal([]string{"crd", "front", "server"}))
	delete(a.health, "crd")
	g.Expect(a.written()).To(Equal([]string{"widget"}))
	delete(a.health, "server")
	g.Expect(a.written()).To(Equal([]string{"hook"}))
}

func TestAWebhookWhoseBackendIsDownCanBeChangedButIsNotRestored(t *testing.T) {
	g := NewWithT(t)
	a := newApplication(g, "", webhook, server, service)
	a.written()
	a.exists("hook", objects.Outdated)
	a.health["server"] = withPods(health.Progressing(""), 1)
	g.Expect(a.written()).To(BeEmpty())
	a.health["server"] = withPods(health.Progressing(""), 0)
	g.Expect(a.written()).To(Equal([]string{"hook"}))

	hook := a.item("hook")
	hook.State, hook.Live, hook.Entry = objects.Missing, nil, api.InventoryEntry{UID: "1", Hash: hook.Hash}
	g.Expect(a.written()).To(BeEmpty())
	a.health["server"] = withPods(health.Progressing(""), 1)
	g.Expect(a.written()).To(Equal([]string{"hook"}))
}

func TestARollbackLeavesADefinitionAlone(t *testing.T) {
	g := NewWithT(t)
	a := newApplication(g, "", definition, service)
	a.exists("crd", objects.Outdated)
	a.exists("front", objects.Outdated)
	a.Rollback = true
	g.Expect(a.written()).To(Equal([]string{"front"}))
}

func TestWhatBecomesOfAJob(t *testing.T) {
	const running = batchv1.JobConditionType("")
	for name, tc := range map[string]struct {
		content, attempt string
		is               batchv1.JobConditionType
		rollback, stuck  bool
		want             plan.Verb
	}{
		"missing":                             {want: plan.Create},
		"missing in a rollback":               {rollback: true, want: plan.Skip},
		"complete":                            {content: "new", is: batchv1.JobComplete, attempt: "2", want: plan.Leave},
		"failed":                              {content: "new", is: batchv1.JobFailed, want: plan.Leave},
		"failed and retried":                  {content: "new", is: batchv1.JobFailed, attempt: "2", want: plan.Rerun},
		"of other content":                    {content: "old", is: batchv1.JobComplete, want: plan.Rerun},
		"running other content":               {content: "old", is: running, want: plan.Blocked},
		"stuck on other content":              {content: "old", stuck: true, want: plan.Rerun},
		"failed, of a revision given up":      {content: "old", is: batchv1.JobFailed, rollback: true, want: plan.Skip},
		"not started, of a revision given up": {content: "old", stuck: true, rollback: true, want: plan.Discard},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			a := newApplication(g, tc.attempt, migration)
			a.Rollback, a.Stuck = tc.rollback, func(*objects.Item) bool { return tc.stuck }
			item := a.item("migrate")
			if tc.content != "" {
				job := &batchv1.Job{}
				job.Annotations = map[string]string{api.AnnotationJobContent: tc.content}
				job.Status.Conditions = []batchv1.JobCondition{{Type: tc.is, Status: corev1.ConditionTrue}}
				item.State, item.Live = objects.InSync, job
			}
			g.Expect(a.Task(item).Verb).To(Equal(tc.want))
		})
	}
}

func TestAWebhookIsNotRestoredWithItsBackendButAfterIt(t *testing.T) {
	g := NewWithT(t)
	a := newApplication(g, "", webhook, server, service)
	for _, item := range a.Items {
		item.Entry = api.InventoryEntry{UID: "1", Hash: item.Hash}
	}
	a.health["server"] = health.Progressing("its controller has not seen it, so it has no counts")
	g.Expect(a.written()).To(Equal([]string{"front", "server"}))
}

func TestWhatCannotBeReadHoldsBackNeitherARollbackNorAWebhooksChange(t *testing.T) {
	g := NewWithT(t)
	a := newApplication(g, "", account, webhook, server, service)
	a.written()
	a.exists("server", objects.Outdated)
	a.exists("hook", objects.Outdated)
	a.item("db").State, a.item("db").Live = objects.Unreadable, nil
	g.Expect(a.written()).To(Equal([]string{"hook"}))
	a.Rollback = true
	g.Expect(a.written()).To(Equal([]string{"server"}))
}
