package grant

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Take plans a revocation. A set that has the request's level, or a higher one, is left with None: what it had
// before is not recorded, and to guess could leave a right that nobody gave.
func Take(r Request, s *State) (*Change, error) {
	outlived := s.Grant != nil || r.Protect && s.Protection.Binding != nil
	switch {
	case s.Namespace == nil && (!outlived || r.PodSecurity != ""):
		return nil, fmt.Errorf("there is no namespace %q: `kubectl get bargrants` lists the tenants", r.Namespace)
	case r.Level == api.LevelNone:
		return nil, errors.New("every bound set has the level None: to close one to a tenant, " +
			"delete its ManagedClusterSetBinding")
	case r.PodSecurity == PodSecurityLevels[0]:
		return nil, fmt.Errorf("no Pod Security level is stricter than %s: name the one to take away", r.PodSecurity)
	case r.Protect && len(r.Sets) > 0 && r.Level == "":
		return nil, errors.New("protection is for the whole namespace: leave out --cluster-set")
	}
	c := newChange(r.Namespace, s)
	for _, name := range r.Sets {
		if c.levels[name] == "" && !s.has(name) {
			return nil, s.unknownSet(name)
		}
	}
	if r.PodSecurity != "" {
		c.takePodSecurity(r.PodSecurity)
		c.noteOtherSets(r)
	}
	c.takeProtection(r)
	if r.onlyProtection() {
		return c, nil
	}
	c.takeSecrets(r)
	if r.Level == "" && (r.PodSecurity != "" || r.Secrets || r.Protect) {
		return c, nil
	}
	if c.sets = sets.List(sets.New(r.Sets...)); len(c.sets) == 0 {
		c.sets = sets.List(sets.KeySet(c.levels).Insert(s.Bound...))
	}
	c.taken = cmp.Or(r.Level, api.LevelNamespace)
	lowered := false
	for _, set := range c.sets {
		if c.levels[set].Covers(c.taken) {
			c.levels[set], lowered = api.LevelNone, true
		}
	}
	if lowered {
		c.note("Nothing is deleted. Objects above the level stay as they are, and are no longer repaired or removed. "+
			"`barkeep status BAR --namespace %s` lists them.", c.name)
	} else {
		c.note("%s did not have the level %s there, so no level has changed.", c.name, c.taken)
	}
	c.noteOverlap()
	return c, nil
}

// takePodSecurity leaves the namespace with a stricter level than the one named.
func (c *Change) takePodSecurity(level string) {
	taken := slices.Index(PodSecurityLevels, level)
	// An agent gives baseline to the namespace of a tenant with no label.
	if slices.Index(PodSecurityLevels, cmp.Or(c.podSecurity, "baseline")) >= taken {
		c.podSecurity = PodSecurityLevels[taken-1]
		c.note("Pods that run go on running. New ones must pass the Pod Security level %s "+
			"in the namespaces that agents made.", c.podSecurity)
	}
}

// revokedClusters returns the clusters of the sets that a revocation is about.
func (c *Change) revokedClusters() sets.Set[string] {
	revoked := sets.New[string]()
	for _, name := range c.sets {
		revoked.Insert(c.before.Sets[name].Clusters...)
	}
	return revoked
}

// noteOverlap names the clusters that keep a revoked level because they are in another set too.
func (c *Change) noteOverlap() {
	revoked := c.revokedClusters()
	for _, name := range sorted(c.levels) {
		if !c.levels[name].Covers(c.taken) {
			continue
		}
		if still := sets.List(revoked.Intersection(sets.New(c.before.Sets[name].Clusters...))); len(still) > 0 {
			c.note("On %s, %s still has the level %s through the set %s. To end that too, run `%s`.",
				text.Names(still), c.name, c.levels[name], name, revokeCommand(c.name, name))
		}
	}
}

// levelsByCluster returns the level that the tenant is left with on each cluster of a granted set.
func (c *Change) levelsByCluster() map[string]api.GrantLevel {
	levels := map[string]api.GrantLevel{}
	for name, level := range c.levels {
		for _, cluster := range c.before.Sets[name].Clusters {
			if level.Covers(levels[cluster]) {
				levels[cluster] = level
			}
		}
	}
	return levels
}
