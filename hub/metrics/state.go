package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// maxVersion bounds a label whose value an agent chooses.
const maxVersion = 64

var (
	barCompliance         = ofBar("compliance", "A Bar on one cluster: 0 compliant, 1 non-compliant, -1 pending or unknown.", "cluster")
	barOverall            = ofBar("overall_compliance", "A Bar as a whole: 0 compliant, 1 non-compliant, -1 pending or unknown.")
	barReady              = ofBar("ready", "1 if the Bar is Ready, else 0, with the reason of that condition.", "reason")
	barStalled            = ofBar("stalled", "1 while the Bar needs a person, else 0.")
	barClusters           = ofBar("clusters", "Clusters that the Bar is meant for or is frozen on.")
	barUpdated            = ofBar("clusters_updated", "Clusters that have been sent the current revision.")
	barHealthy            = ofBar("clusters_ready", "Clusters that are healthy on what they were sent.")
	barFailed             = ofBar("clusters_failed", "Clusters on which the Bar is non-compliant.")
	barUnknown            = ofBar("clusters_unknown", "Clusters of the Bar that are not heard from.")
	barAwaiting           = ofBar("clusters_awaiting_window", "Clusters with a change that waits for a window.")
	barAwaitingDependency = ofBar("clusters_awaiting_dependency", "Clusters with a change that waits for another Bar.")
	barPinned             = ofBar("clusters_pinned", "Clusters that are heard from, not failing, and held by a pin.")
	barSecretHeld         = ofBar("clusters_secret_held", "Clusters that lag for a Secret only because of a window or a pin.")
	barLagging            = ofBar("clusters_secret_lagging", "Clusters that lack the current value of one of the Bar's Secrets.")
	barProblem            = ofBar("problem_clusters", "Clusters that need attention, by reason.", "reason")
	barNotice             = ofBar("notice", "1 for each notice in the Bar's status.", "reason")
	barRollout            = ofBar("rollout_state", "1 for the state that the Bar's rollout is in, and 0 for the others.", "state")
	barResend             = ofBar("resend", "The serial of the resend that is under way or halted, else 0.")
	barRepairs            = counterOfBar("drift_repairs_total", "Repairs of drift that the Bar's agents have reported.")
	barKept               = ofBar("kept_objects", "Objects that the Bar's agents have let go of and not deleted.")
	barStored             = ofBar("stored_bytes", "Size of the manifests in the Bar's BarWorks, as they are stored.")

	storageBudget = prometheus.NewDesc(
		"barkeep_storage_budget_bytes", "The most that barkeep_bar_stored_bytes may be for one Bar.", nil, nil)

	bars             = prometheus.NewDesc("barkeep_bars", "Bars on the hub.", nil, nil)
	orphans          = prometheus.NewDesc("barkeep_orphaned_works", "BarWorks without a Bar or Ingress that wait for `barkeep prune`.", nil, nil)
	clusterConnected = prometheus.NewDesc("barkeep_cluster_connected", "1 while the cluster's agent is heard from, else 0.", []string{"cluster"}, nil)
	clusterAgent     = prometheus.NewDesc("barkeep_cluster_agent_info", "Always 1, with the version of the cluster's agent.", []string{"cluster", "version"}, nil)

	rolloutStates = []fleet.RolloutState{
		fleet.RolloutComplete, fleet.RolloutProgressing, fleet.RolloutSoaking, fleet.RolloutAwaitingWindow,
		fleet.RolloutAwaitingApproval, fleet.RolloutRollingBack, fleet.RolloutRolledBack, fleet.RolloutHalted,
		fleet.RolloutChecking, fleet.RolloutAwaitingDependency,
	}
)

// collector turns a Snapshot into series at each scrape.
type collector struct {
	read          func() (*fleet.Snapshot, error)
	activity      *activity
	perCluster    bool
	storageBudget int64
}

// Describe implements prometheus.Collector.
func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, m := range []*barMetric{
		barCompliance, barOverall, barReady, barStalled, barClusters, barUpdated, barHealthy, barFailed, barUnknown,
		barProblem, barNotice, barRollout, barResend, barRepairs, barKept, barStored, barLagging, barSecretHeld,
		barAwaiting, barPinned, barAwaitingDependency, checkOutcome, checkValue, replicasTotal, replicasReady, replicasUnplaced,
	} {
		out <- m.desc
	}
	for _, desc := range []*prometheus.Desc{bars, orphans, clusterConnected, clusterAgent, storageBudget} {
		out <- desc
	}
	c.activity.changes.Describe(out)
	c.activity.moves.Describe(out)
	c.activity.propagation.Describe(out)
}

// Collect implements prometheus.Collector. A fleet that cannot be read fails the scrape.
func (c *collector) Collect(out chan<- prometheus.Metric) {
	s, err := c.read()
	if err != nil {
		out <- prometheus.NewInvalidMetric(bars, err)
		return
	}
	c.activity.changes.Collect(out)
	c.activity.moves.Collect(out)
	c.activity.propagation.Collect(out)
	scrape := newScrape(out)
	for i := range s.Bars {
		c.collectBar(scrape.of(&s.Bars[i]), &s.Bars[i])
	}
	for i := range s.Clusters {
		cluster := &s.Clusters[i]
		if !cluster.HasAddon {
			continue
		}
		out <- gauge(clusterConnected, oneIf(cluster.Connected), cluster.Name)
		if cluster.AgentVersion != "" {
			out <- gauge(clusterAgent, 1, cluster.Name, text.Clip(cluster.AgentVersion, maxVersion))
		}
	}
	var prunable int32
	for i := range s.Orphans {
		prunable += oneIf(s.Orphans[i].Prunable)
	}
	out <- gauge(orphans, prunable)
	out <- gauge(bars, len(s.Bars))
	out <- gauge(storageBudget, c.storageBudget)
}

func (c *collector) collectBar(send sender, b *fleet.Bar) {
	set := func(m *barMetric, value int32, more ...string) { send(m, float64(value), more...) }
	set(barOverall, code(b.Compliance))
	set(barReady, oneIf(b.Ready == metav1.ConditionTrue), b.Reason)
	set(barStalled, oneIf(b.Stalled))
	set(barResend, b.Rollout.Resend)
	set(barClusters, b.Counts.Total)
	set(barUpdated, b.Counts.Updated)
	set(barHealthy, b.Counts.Ready)
	set(barFailed, b.Counts.Failed)
	set(barUnknown, b.Counts.Unknown)
	set(barLagging, b.SecretLaggards())
	set(barSecretHeld, b.SecretsHeld())
	set(barAwaiting, b.Counts.AwaitingWindow)
	set(barAwaitingDependency, b.Counts.AwaitingDependency)
	set(barPinned, b.Counts.Pinned)
	collectChecks(send, b)
	collectReplicas(send, b)
	var kept int64
	for i := range b.Rows {
		kept += int64(b.Rows[i].KeptCount)
	}
	send(barKept, float64(kept))
	send(barStored, float64(b.StoredBytes))
	for _, p := range b.Problems {
		set(barProblem, p.Count, p.Reason)
	}
	for _, notice := range b.Notices {
		set(barNotice, 1, notice.Reason)
	}
	for _, state := range rolloutStates {
		set(barRollout, oneIf(b.Rollout.State == state), string(state))
	}
	send(barRepairs, c.activity.repairsOf(b.Namespace, b.Name))
	if !c.perCluster {
		return
	}
	for i := range b.Rows {
		if row := &b.Rows[i]; row.Counted {
			set(barCompliance, code(row.Compliance), row.Cluster)
		}
	}
}

func gauge[N int | int32 | int64](desc *prometheus.Desc, value N, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

// code is the value that OCM's policy gauge has for a compliance state.
func code(c api.Compliance) int32 {
	switch c {
	case api.Compliant:
		return 0
	case api.NonCompliant:
		return 1
	default:
		return -1
	}
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}
