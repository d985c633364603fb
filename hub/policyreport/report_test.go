package policyreport

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
)

var addon = &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: api.AddonName, UID: "1"}}

func reportOf(states ...api.Compliance) *Report {
	var results []Result
	for i, state := range states {
		results = append(results, newResult(api.Source{Namespace: "shop", Name: fmt.Sprint("web", i)}, &fleet.Row{Compliance: state, Counted: true}))
	}
	return newReport(addon, results)
}

func TestOnlyACompliantRowPasses(t *testing.T) {
	g := NewWithT(t)
	report := reportOf(api.Compliant, api.Pending, api.Unknown, api.NonCompliant)
	g.Expect(report.Results).To(HaveExactElements(HaveField("Result", Fail), HaveField("Result", Error), HaveField("Result", Warn), HaveField("Result", Pass)))
	g.Expect(report.Results[3].Policy).To(Equal("shop/web0"))
	g.Expect(outcomeOf(&fleet.Row{Compliance: api.Pending, Reason: api.ReasonRemoving})).To(Equal(Skip))
}

func TestAWindowADependencyOrAPinWarnsAndSaysWhy(t *testing.T) {
	g := NewWithT(t)
	for _, reason := range []string{api.ReasonAwaitingWindow, api.ReasonAwaitingDependency, api.ReasonPinned} {
		result := newResult(api.Source{}, &fleet.Row{Counted: true, Compliance: api.Pending, Reason: reason, Message: "until May"})
		g.Expect(result).To(And(HaveField("Result", Warn), HaveField("Severity", Low), HaveField("Message", pendingMessage)))
		g.Expect(result.Properties).To(And(HaveKeyWithValue("reason", reason), HaveKeyWithValue("detail", "until May")))
	}
}

func TestAReportIsBoundedAndKeepsTheWorst(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("x", 58)
	var results []Result
	for i := range 2000 {
		row := &fleet.Row{Counted: true, Compliance: api.Compliant, Reason: long, Revision: long, Message: strings.Repeat("<", 1024)}
		if i == 1999 {
			row.Compliance = api.NonCompliant
		}
		results = append(results, newResult(api.Source{Namespace: long, Name: fmt.Sprint(long, i)}, row))
	}
	report := newReport(addon, results)
	g.Expect(report.Results).To(HaveLen(maxResults))
	g.Expect(report.Results[0].Result).To(Equal(Fail))
	g.Expect(report.Summary).To(Equal(map[Outcome]int64{Pass: 1999, Fail: 1, Warn: 0, Error: 0, Skip: 0}))
	data, err := json.Marshal(report)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(data)).To(BeNumerically("<", 1<<19))
}

func TestAReportIsWrittenOnlyWhereItDiffers(t *testing.T) {
	g, later := NewWithT(t), time.Unix(200, 0)
	stored := revise(&Report{}, reportOf(api.Compliant, api.Compliant), time.Unix(100, 0))
	stored.ResourceVersion, stored.Labels["team"] = "7", "audit"
	stored.Results[0].Source = "" // As an early edition of the CRD stores it.
	g.Expect(revise(stored, reportOf(api.Compliant, api.Compliant), later)).To(BeNil())

	next := revise(stored, reportOf(api.Compliant, api.NonCompliant), later)
	g.Expect(next.ObjectMeta).To(Equal(stored.ObjectMeta))
	g.Expect(next.Results).To(HaveExactElements(HaveField("Timestamp.Seconds", int64(200)), HaveField("Timestamp.Seconds", int64(100))))

	stored.OwnerReferences[0].UID = "an earlier addon's"
	g.Expect(revise(stored, reportOf(api.Compliant, api.Compliant), later).OwnerReferences[0].UID).To(Equal(addon.UID))
}

func TestNewMarksWakeOnlyTheClustersThatTheyChange(t *testing.T) {
	g, index, web := NewWithT(t), &markIndex{}, client.ObjectKey{Namespace: "shop", Name: "web"}
	deselected := fleet.Notice{Reason: api.ReasonDeselected}
	g.Expect(index.replace(web, fleet.Marks{"a": {}, "b": {}, "c": {}})).To(ConsistOf("a", "b", "c"))
	g.Expect(index.replace(web, fleet.Marks{"a": {}, "b": deselected})).To(ConsistOf("b", "c"))
	g.Expect(index.on("b")).To(HaveKeyWithValue(web, deselected))
	g.Expect(index.replace(web, nil)).To(ConsistOf("a", "b"))
	g.Expect(index.byCluster).To(BeEmpty())
}

func TestAReportWithNoBarsHasAnEmptyList(t *testing.T) {
	g, now := NewWithT(t), time.Unix(100, 0)
	stored := revise(&Report{}, reportOf(), now)
	g.Expect(json.Marshal(stored)).To(ContainSubstring(`"results":[]`))
	stored.ResourceVersion = "7"
	g.Expect(revise(stored, reportOf(), now)).To(BeNil())

	stored.Results = nil // As release 0.1 stored it.
	g.Expect(json.Marshal(revise(stored, reportOf(), now))).To(ContainSubstring(`"results":[]`))
}

// policy-reporter tells findings apart by their policy, result, category and message.
func TestAPendingBarIsOneFindingAllTheWay(t *testing.T) {
	g := NewWithT(t)
	for _, row := range []fleet.Row{
		{Reason: api.ReasonWaiting, Message: "nothing has been sent yet"},
		{Reason: api.ReasonProgressing, Message: "1 of 3 pods are ready"},
	} {
		row.Compliance, row.Counted = api.Pending, true
		r := newResult(api.Source{}, &row)
		g.Expect(r.Message).To(Equal(pendingMessage))
		g.Expect(r.Properties).To(And(HaveKeyWithValue("detail", row.Message), HaveKeyWithValue("reason", row.Reason)))
	}
	failed := &fleet.Row{Compliance: api.NonCompliant, Counted: true, Message: "keeps crashing"}
	g.Expect(newResult(api.Source{}, failed).Message).To(Equal("keeps crashing"))
}

func TestEveryResultHasASeverity(t *testing.T) {
	g := NewWithT(t)
	g.Expect(severities).To(HaveLen(len(worstFirst)))
	g.Expect(reportOf(api.NonCompliant, api.Unknown, api.Pending).Results).To(HaveExactElements(
		HaveField("Severity", High), HaveField("Severity", Medium), HaveField("Severity", Low)))
}
