package main

import (
	"context"
	"fmt"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/fleet"
	"github.com/barkeep-dev/barkeep/hub/request"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// maxFailingClusters is how many clusters are read if none is named.
const maxFailingClusters = 5

// pickFailing chooses the clusters on which the Bar fails, and says which those are.
func (o *logsOptions) pickFailing(ctx context.Context, kube kubeFlags) error {
	v, err := (&viewFlags{kube: kube}).open(ctx, []string{o.spec.Bar.Name})
	if err != nil {
		return err
	}
	s, err := v.fleet.Read(ctx, v.scope)
	if err != nil {
		return fmt.Errorf("%w; or name a cluster with --cluster", err)
	}
	b := s.Bar(v.scope.Namespace, v.scope.Name)
	if b == nil {
		return request.NotFound(v.key())
	}
	failing := failingClusters(b)
	if len(failing) == 0 {
		hint := fmt.Sprintf("`barkeep status %s` lists them", text.BarArgs(b.Namespace, b.Name))
		if b.Unlisted > 0 {
			hint = "you may not list them, so ask an administrator for the names"
		}
		return fmt.Errorf("name a cluster with --cluster, since none is failing; %s", hint)
	}
	o.clusters, o.picked = failing[:min(len(failing), maxFailingClusters)], true
	total := max(len(failing), int(b.Counts.Failed))
	fmt.Fprintf(o.ErrOut, "The Bar fails on %s. Reading %s.\n", text.Count(total, "cluster"), strings.Join(o.clusters, ", "))
	return nil
}

// failingClusters names the clusters on which a Bar fails, with one for each reason first.
func failingClusters(b *fleet.Bar) []string {
	var firsts, others []string
	seen := map[string]bool{}
	for _, row := range b.Rows {
		switch {
		case row.Compliance != api.NonCompliant:
		case seen[row.Reason]:
			others = append(others, row.Cluster)
		default:
			seen[row.Reason] = true
			firsts = append(firsts, row.Cluster)
		}
	}
	return append(firsts, others...)
}
