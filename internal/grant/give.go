package grant

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/internal/system"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// globalSet is the set in which OCM keeps every cluster.
const globalSet = "global"

// givesAway says what the editors of a namespace's Bars can do with each level.
var givesAway = map[api.GrantLevel]string{
	api.LevelNone: "run pods in its namespace on those clusters, and so use every Secret and ServiceAccount there",
	api.LevelNamespace: "administer its namespace on those clusters: use its Secrets, and give anyone " +
		"the rights of the role admin there",
	api.LevelCluster: "do anything on those clusters, as cluster-admin, and so reach every other tenant there",
}

// Give plans a grant. It adds to what the tenant has, and takes nothing away.
func Give(r Request, s *State) (*Change, error) {
	switch {
	case s.Namespace != nil && s.Namespace.DeletionTimestamp != nil:
		return nil, fmt.Errorf("namespace %s is being deleted: wait until it is gone", r.Namespace)
	case s.Grant != nil && s.Grant.DeletionTimestamp != nil:
		return nil, fmt.Errorf("BarGrant %s is being deleted: wait until it is gone", r.Namespace)
	case r.Level == api.LevelCluster && !s.ClusterWide:
		return nil, errors.New("this hub does not allow cluster-wide grants: " +
			"run `barkeep install --allow-cluster-wide`, with the flags that you installed with")
	}
	c := newChange(r.Namespace, s)
	c.makes = true
	var err error
	if c.sets, err = setsToGive(r, s); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.giveSecrets(r), c.giveProtection(r)); err != nil {
		return nil, err
	}
	if r.onlyProtection() {
		c.noteProtectionGiven(r)
		return c, nil
	}
	if len(r.Sets) == 0 && len(s.Bound) == 0 {
		c.note("No cluster set was named or bound, so this grant is for %s (%s). To narrow it, run `%s` and "+
			"`kubectl delete managedclustersetbinding %[1]s --namespace %[4]s`, then grant again with --cluster-set.",
			globalSet, cmp.Or(text.Names(s.Sets[globalSet].Clusters), "every cluster"),
			revokeCommand(c.name, globalSet), c.name)
	}
	level := cmp.Or(r.Level, api.LevelNone)
	for _, set := range c.sets {
		if level.Covers(c.levels[set]) {
			c.levels[set] = level
		} else if r.Level != "" {
			c.note("%s keeps the level %s on %s, since a grant takes nothing away. To lower it, first run `%s`.",
				c.name, c.levels[set], set, revokeCommand(c.name, set))
		}
	}
	c.givePodSecurity(r.PodSecurity)
	c.noteOtherSets(r)
	c.noteReach()
	c.noteSecretsGiven()
	c.noteProtectionGiven(r)
	return c, nil
}

// setsToGive returns the sets that a request names, or else those that are bound. Only a namespace with no
// binding at all gets the set global, so that a tenant is never widened for want of a flag. Protection alone binds none.
func setsToGive(r Request, s *State) ([]string, error) {
	for _, name := range r.Sets {
		if !s.has(name) {
			return nil, s.unknownSet(name)
		}
	}
	if len(r.Sets) > 0 {
		return sets.List(sets.New(r.Sets...)), nil
	}
	bound := slices.DeleteFunc(slices.Clone(s.Bound), func(name string) bool { return !s.has(name) })
	switch {
	case r.onlyProtection():
	case len(s.Bound) == 0 && s.has(globalSet):
		return []string{globalSet}, nil
	case len(bound) == 0:
		return nil, fmt.Errorf("no cluster set is bound to namespace %s, so name one with --cluster-set: %s",
			r.Namespace, s.choices())
	}
	return bound, nil
}

func (s *State) has(set string) bool {
	_, exists := s.Sets[set]
	return exists
}

func (s *State) unknownSet(name string) error {
	return fmt.Errorf("there is no cluster set %q: %s", name, s.choices())
}

// choices lists the hub's sets for someone who has to pick one.
func (s *State) choices() string {
	const most = 12
	var choices []string
	for _, name := range sorted(s.Sets) {
		choices = append(choices, fmt.Sprintf("%s (%s)", name, text.Count(len(s.Sets[name].Clusters), "cluster")))
	}
	switch {
	case len(choices) == 0:
		return "create a ManagedClusterSet first"
	case len(choices) > most:
		return fmt.Sprintf("`kubectl get managedclustersets` lists the hub's %d", len(choices))
	}
	return "the hub has " + strings.Join(choices, ", ")
}

func (c *Change) givePodSecurity(level string) {
	has := c.podSecurity
	if len(c.before.Bound) > 0 {
		has = cmp.Or(has, "baseline") // That is what agents give a tenant with no label.
	}
	switch {
	case level == "":
	case slices.Index(PodSecurityLevels, level) >= slices.Index(PodSecurityLevels, has):
		c.podSecurity = level
	default:
		next := PodSecurityLevels[slices.Index(PodSecurityLevels, level)+1]
		c.note("%s keeps the Pod Security level %s, since a grant takes nothing away. "+
			"To make it %s, run `barkeep revoke %[1]s --pod-security %[4]s`.", c.name, has, level, next)
	}
}

// noteOtherSets says so if a Pod Security level reaches sets that the request does not name.
func (c *Change) noteOtherSets(r Request) {
	others := sets.New(c.before.Bound...).Delete(r.Sets...)
	if r.PodSecurity != "" && len(r.Sets) > 0 && others.Len() > 0 {
		c.note("A namespace has one Pod Security level, so it holds on %s too.", text.Names(sets.List(others)))
	}
}

// noteReach says what the grant gives away, and on which clusters that may not be meant.
func (c *Change) noteReach() {
	highest := api.LevelNone
	for _, name := range c.sets {
		if c.levels[name].Covers(highest) {
			highest = c.levels[name]
		}
	}
	c.note("With the level %s, whoever can edit Bars in %s can %s.", highest, c.name, givesAway[highest])
	if c.podSecurity == "privileged" {
		c.note("A privileged pod can take over its node, and from there the cluster, whatever the level.")
	}
	if system.Namespace(c.name) && highest != api.LevelCluster {
		c.note("%s is a system namespace, which an agent refuses below the level Cluster unless "+
			"its ALLOW_NAMESPACES names it.", c.name)
	}
	for _, name := range c.sets {
		set := c.before.Sets[name]
		if local := sets.List(sets.New(set.Clusters...).Intersection(sets.New(c.before.Local...))); len(local) > 0 {
			c.note("%s holds %s, the hub's own cluster, so this is a grant on the hub. %s",
				name, text.Names(local), onTheHub(c.levels[name]))
		}
		switch {
		case set.Everything:
			c.note("%s holds every cluster, and each one that joins later.", name)
		case !set.Exclusive:
			c.note("%s selects clusters by their labels, and a cluster can write its own. "+
				"Only a set of the type ExclusiveClusterSetLabel is a wall.", name)
		}
	}
}

func onTheHub(level api.GrantLevel) string {
	if level == api.LevelCluster {
		return "There the tenant can write any BarGrant, and so take over every cluster."
	}
	return "There the tenant's pods run beside its Bars, with the hub's Secrets and ServiceAccounts of that namespace."
}

func sorted[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }
