package main

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestKarmadaHasReportedOnlyWhatItsStatusIsAbout(t *testing.T) {
	const text = `{
		"metadata": {"namespace": "karmada-es-cluster1", "name": "web-abc"},
		"spec": {"workload": {"manifests": [{
			"kind": "Deployment", "metadata": {"name": "web", "annotations": {"resourcetemplate.karmada.io/generation": "3"}},
			"spec": {"template": {"spec": {"containers": [{"image": "example.com/app:2"}]}}}}]}},
		"status": {"manifestStatuses": [%s]}}`
	for status, want := range map[string]bool{
		`{"health": "Healthy", "status": {"resourceTemplateGeneration": 3}}`:   true,
		`{"health": "Healthy", "status": {"resourceTemplateGeneration": 2}}`:   false,
		`{"health": "Unhealthy", "status": {"resourceTemplateGeneration": 3}}`: false,
		``: false,
	} {
		var work karmadaWork
		if err := json.Unmarshal(fmt.Appendf(nil, text, status), &work); err != nil {
			t.Fatal(err)
		}
		c := &contender{timeline: newTimeline()}
		karmadaDriver{c}.seeWork(&work, false)
		healthy := fact{stage: reported, cluster: "cluster1", name: "web", version: 2, count: 1}
		if got := c.all([]fact{healthy}); got != want {
			t.Errorf("with the status %q, version 2 is reported healthy: got %t, want %t", status, got, want)
		}
	}
}
