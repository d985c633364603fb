package governance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"text/template"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

var web = types.NamespacedName{Namespace: "shop", Name: "web"}

// outcome is what a cluster makes of a Policy.
type outcome struct {
	pending        bool
	complianceType string
	message        string
}

// evaluate does as the framework: it pastes the hub templates' values into quoted YAML, and runs the message as a template.
func evaluate(g Gomega, data map[string]string, cluster string) outcome {
	run := func(t *template.Template, text string, dot any) string {
		var out strings.Builder
		g.Expect(template.Must(t.Parse(text)).Execute(&out, dot)).To(Succeed())
		return out.String()
	}
	resolve := func(field string) (value string) {
		hub := template.New("").Delims("{{hub", "hub}}").Funcs(template.FuncMap{
			"fromConfigMap": func(_, _, key string) string { return data[key] },
			"hasPrefix":     func(prefix, s string) bool { return strings.HasPrefix(s, prefix) },
		})
		quoted := run(hub, "'"+field+"'", map[string]string{"ManagedClusterName": cluster})
		g.Expect(yaml.Unmarshal([]byte(quoted), &value)).To(Succeed())
		return value
	}
	templates := newPolicy(web).body.(policyBody).Spec.Templates
	result, marker := templates[0].ObjectDefinition, templates[1].ObjectDefinition
	o := outcome{
		pending:        resolve(marker.Metadata.Name) != templates[0].ExtraDependencies[0].Name,
		complianceType: resolve(result.Spec.ObjectTemplates[0].ComplianceType),
	}
	message := result.Spec.CustomMessage.NonCompliant
	if o.pending {
		message = marker.Spec.CustomMessage.Compliant
	}
	o.message = run(template.New(""), resolve(message), nil)
	return o
}

func TestAClusterFindsItsVerdict(t *testing.T) {
	const odd, none = "'\" {{ fail }} {{hub fail hub}} \\x41 $ocm_encrypted:a é\n- a: #", "Barkeep has no verdict: "
	silent := verdict{api.Pending, "AgentSilent"}
	before := verdicts{"was-good": {state: api.Compliant}, "was-bad": {state: api.NonCompliant}}.data(nil)
	all := verdicts{
		"good": {api.Compliant, "Healthy"}, "bad": {api.NonCompliant, odd}, "new": {api.Pending, odd}, "was-good": silent, "was-bad": silent,
	}
	data := all.data(before)
	for cluster, want := range map[string]outcome{
		"good":     {false, "mustnothave", "Healthy"},
		"bad":      {false, "musthave", odd},
		"new":      {true, "musthave", none + odd},
		"was-good": {true, "mustnothave", none + "AgentSilent"},
		"was-bad":  {true, "musthave", none + "AgentSilent"},
		"unlisted": {true, "musthave", none + noVerdict},
	} {
		g := NewWithT(t)
		g.Expect(evaluate(g, data, cluster)).To(Equal(want), cluster)
	}
	NewWithT(t).Expect(all.data(data)).To(Equal(data), "a second pass would write")
}

func TestVerdictsFollowRowsButNotTheirProgress(t *testing.T) {
	for _, tc := range []struct {
		row  fleet.Row
		want verdict
	}{
		{fleet.Row{Compliance: api.Compliant, Reason: "Healthy"}, verdict{api.Compliant, "Healthy"}},
		{fleet.Row{Compliance: api.NonCompliant, Reason: "Rejected", Message: "a\nb"}, verdict{api.NonCompliant, "Rejected: a b"}},
		{fleet.Row{Compliance: api.Unknown, Reason: "AgentSilent", Message: "gone"}, verdict{api.Pending, "AgentSilent: gone"}},
		{fleet.Row{Compliance: api.Pending, Reason: "Pinned", Message: "held"}, verdict{api.Pending, "Pinned: held"}},
		{fleet.Row{Compliance: api.Pending, Reason: "Progressing", Message: "1 of 3"}, verdict{api.Pending, "Progressing: " + inProgress}},
	} {
		NewWithT(t).Expect(verdictOf(&tc.row)).To(Equal(tc.want))
	}
}

func TestTenThousandClustersFitInAConfigMap(t *testing.T) {
	g, all := NewWithT(t), verdicts{}
	name := func(i int) string { return fmt.Sprintf("%063d", i) }
	for i := range 10_000 {
		all[name(i)] = verdict{api.NonCompliant, fmt.Sprint(i, strings.Repeat("x", 390))}
	}
	all[name(9998)] = all[name(0)]
	data := all.data(nil)
	stored, err := json.Marshal(data)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(stored)).To(BeNumerically("<", 1<<20))
	g.Expect(evaluate(g, data, name(9998))).To(Equal(outcome{false, "musthave", all[name(0)].cause}))
	g.Expect(evaluate(g, data, name(9999))).To(Equal(outcome{false, "musthave", seeStatus}))
}

func TestPolicyNamesAreValidAndDistinct(t *testing.T) {
	g, long, names := NewWithT(t), strings.Repeat("a", 62), sets.New[string]()
	for _, bar := range [][2]string{{"a-b", "c"}, {"a", "b-c"}, {long, long + "1"}, {long, long + "2"}, {long[:34], long}} {
		name := policyName(types.NamespacedName{Namespace: bar[0], Name: bar[1]})
		g.Expect(validation.IsValidLabelValue(replicaPrefix + name)).To(BeEmpty())
		g.Expect(validation.IsDNS1123Subdomain(name)).To(BeEmpty())
		g.Expect(names).NotTo(HaveKey(name))
		names.Insert(name)
	}
	g.Expect(validation.IsDNS1123Label(impossible)).NotTo(BeEmpty())
}

func TestClustersStayOnTheirPages(t *testing.T) {
	g, clusters := NewWithT(t), sets.New[string]()
	for i := range clustersPerPage + 1 {
		clusters.Insert(fmt.Sprintf("c%03d", i))
	}
	first := paginate("p", clusters, nil)
	g.Expect(first).To(And(HaveLen(2), HaveKeyWithValue("p-decision-2", []string{"c100"})))
	g.Expect(paginate("p", clusters, first)).To(Equal(first))
	g.Expect(paginate("p", clusters.Insert("a"), first)).
		To(Equal(map[string][]string{"p-decision-1": first["p-decision-1"], "p-decision-2": {"c100", "a"}}))
	g.Expect(paginate("p", sets.New("c100"), first)).To(Equal(map[string][]string{"p-decision-1": nil, "p-decision-2": {"c100"}}))
}
