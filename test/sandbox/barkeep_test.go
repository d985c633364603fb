package sandbox

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// TestControlsOverBarkeep goes through what a test can do to Barkeep's processes. Its steps share
// one fleet, in order, and all of Barkeep's requests pass through Options.Intercept.
func TestControlsOverBarkeep(t *testing.T) {
	var routes sync.Map
	fleet, err := Start(t.Context(), Options{
		Dir: t.TempDir(), Clusters: 1, OCMBin: OCMBinFromEnv(), HubArgs: []string{"--heartbeat-interval=1s"},
		Drivers: map[string]Driver{"cluster1": DriverToken},
		Intercept: func(route Route, next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				routes.Store(route.From+">"+route.To, true)
				next.ServeHTTP(w, r)
			})
		},
	})
	must(t, err)
	t.Cleanup(fleet.Close)
	for _, route := range []string{"hub>hub", "cluster1>hub", "cluster1>cluster1"} {
		if _, ok := routes.Load(route); !ok {
			t.Errorf("no request was intercepted on %s", route)
		}
	}
	for _, step := range []struct {
		name string
		run  func(*testing.T, *Fleet)
	}{
		{"logs", testProcessLogs}, {"restart", testRestart}, {"outages", testOutages}, {"credentials", testCredentials},
		{"switch", testSwitch}, {"detach", testDetach},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, fleet) }) {
			break
		}
	}
}

func waitForConnected(t *testing.T, c *Cluster, want bool) {
	t.Helper()
	eventually(t, fmt.Sprint("AgentConnected to be ", want), func() error {
		addon := c.addon()
		must(t, c.fleet.Hub.Client.Get(t.Context(), client.ObjectKeyFromObject(addon), addon))
		if meta.IsStatusConditionTrue(addon.Status.Conditions, "AgentConnected") != want {
			return errors.New("it is not")
		}
		return nil
	})
}

func testProcessLogs(t *testing.T, fleet *Fleet) {
	c := fleet.Spokes[0]
	agent := c.Processes()[0]
	file, err := os.ReadFile(agent.LogPath)
	must(t, err)
	served, err := c.Clientset.CoreV1().Pods(agent.Namespace).GetLogs(agent.Pod, &corev1.PodLogOptions{}).DoRaw(t.Context())
	must(t, err)
	if first, _, _ := strings.Cut(string(file), "\n"); first == "" || !strings.HasPrefix(string(served), first) {
		t.Errorf("the pod's log is %q, but the process wrote %q", served, file)
	}
}

func testRestart(t *testing.T, fleet *Fleet) {
	before, err := fleet.Leader(t.Context())
	must(t, err)
	must(t, fleet.Hub.RestartBarkeep(t.Context()))
	after, err := fleet.Leader(t.Context())
	must(t, err)
	if after.Pod != before.Pod || after.PID == before.PID || after.PID == 0 {
		t.Errorf("the leader was %+v and is %+v, want the same pod with a new process", before, after)
	}
}

func testOutages(t *testing.T, fleet *Fleet) {
	c := fleet.Spokes[0]
	for _, outage := range []struct {
		begin func()
		end   func() error
	}{
		{c.Partition, c.Heal},
		{c.StopBarkeep, c.StartBarkeep},
		{c.StopAPIServer, func() error { return c.StartAPIServer(t.Context()) }},
	} {
		outage.begin()
		waitForConnected(t, c, false)
		must(t, outage.end())
		waitForConnected(t, c, true)
	}
}

func testCredentials(t *testing.T, fleet *Fleet) {
	c := fleet.Spokes[0]
	config, err := c.AgentHubConfig(t.Context())
	must(t, err)
	asAgent, err := client.New(config, client.Options{Scheme: Scheme})
	must(t, err)
	if err := asAgent.List(t.Context(), &corev1.SecretList{}); !apierrors.IsForbidden(err) {
		t.Errorf("listing the hub's Secrets as the agent gave %v, want Forbidden", err)
	}
	must(t, c.RotateHubCredential(t.Context()))
	rotated, err := c.AgentHubConfig(t.Context())
	must(t, err)
	if rotated.BearerToken == config.BearerToken {
		t.Error("the agent has the same token after a rotation")
	}
	since := time.Now()
	eventually(t, "the agent to write with its token", func() error {
		writes, err := fleet.Hub.Writes(since)
		must(t, err)
		if !slices.ContainsFunc(writes, func(w Write) bool { return w.User == "system:serviceaccount:cluster1:barkeep-agent" && w.Code < 300 }) {
			return errors.New("it has not")
		}
		return nil
	})
}

func testDetach(t *testing.T, fleet *Fleet) {
	c := fleet.Spokes[0]
	cluster := c.managedCluster()
	must(t, fleet.Hub.Client.Delete(t.Context(), cluster))
	eventually(t, "the cluster and its agent to go", func() error {
		if err := fleet.Hub.Client.Get(t.Context(), client.ObjectKeyFromObject(cluster), cluster); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the cluster has the finalizers %v", cluster.Finalizers)
		}
		if left := c.Processes(); len(left) > 0 {
			return fmt.Errorf("%v remain", left)
		}
		return nil
	})
}
