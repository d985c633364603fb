package delivery_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/work"
)

// carried returns the values that a write leaves in a cluster's BarWork.
func (r *referee) carried(c *cluster, change work.Change) map[string]string {
	switch {
	case change.Put != nil:
		return r.vault.valuesIn(change.Put.Spec.Secrets)
	case change.Reseal != nil:
		return r.vault.valuesIn(change.Reseal.Envelopes)
	}
	return r.sentValues(c)
}

// shut reports whether the hub can know that a cluster cannot open its envelope of a Secret.
func (r *referee) shut(c *cluster, name string) bool {
	return slices.ContainsFunc(r.server.specs[c.name].Secrets, func(e api.Envelope) bool {
		opens := func(key api.AgentKey) bool { return key.ID == e.KeyID }
		return e.Name == name && (string(e.Ciphertext) == rubbish || !slices.ContainsFunc(c.published, opens))
	})
}

func (r *referee) revises(c *cluster, change work.Change) bool {
	return change.Put != nil && change.Put.Spec.Revision != r.revision(c)
}

// stagedValues returns the new values in a write that nothing excuses from the stages.
func (r *referee) stagedValues(c *cluster, change work.Change) []string {
	var values []string
	had := r.sentValues(c)
	for name, value := range r.carried(c, change) {
		newlyNeeded := had[name] == "" && (name == routed || r.revises(c, change))
		if value != had[name] && r.holds(c) && !newlyNeeded && !r.vault.urgent(name) && !r.shut(c, name) {
			values = append(values, value)
		}
	}
	return values
}

// checkEnvelopes: a cluster is sent only current values, on its turn, and loses none by accident.
func (r *referee) checkEnvelopes(c *cluster, changes work.Changes) error {
	change := changes[c.name]
	had, has := r.sentValues(c), r.carried(c, change)
	for name, value := range has {
		if value != had[name] && value != r.vault.value(name) {
			return fmt.Errorf("it is sent %s, which is not the value on the hub", value)
		}
	}
	for name := range had {
		unneeded := name == listed && r.revises(c, change) || name == routed && !r.vault.hasIngress
		// An agent keeps the copy of a Secret that its pods refer to.
		leftToIt := r.vault.label(name) == "false" && name != listed || name == referenced && r.vault.value(name) == "" && r.shut(c, name)
		if has[name] == "" && r.holds(c) && !unneeded && !leftToIt && (!r.revises(c, change) || len(c.published) > 0) {
			return fmt.Errorf("its Secret %s is taken away", name)
		}
	}
	values := r.stagedValues(c, change)
	switch {
	case c.oldAgent && len(has) > 0:
		return errors.New("it is sent an envelope that its agent cannot read")
	case r.bar.Spec.Suspend && !maps.Equal(had, has):
		return errors.New("its Secrets change while the Bar is suspended")
	case len(values) == 0:
		return nil
	case r.stalled(), c.offline && r.server.works[c.name].Status.ObservedGeneration == r.server.works[c.name].Generation:
		return fmt.Errorf("it is sent %v while it is silent or the Bar is stalled", values)
	case r.revises(c, change) && r.revision(c) == r.plan.Rollout.BlockedRevision && change.Put.Spec.Revision == r.plan.Rollout.LastGoodRevision:
		return fmt.Errorf("a rollback brings it %v", values)
	case r.bar.Spec.Rollout == nil:
		return nil
	}
	return r.checkValuesTurn(c, changes, values)
}

func (r *referee) checkValuesTurn(c *cluster, changes work.Changes, values []string) error {
	state := &r.plan.Rollout
	halted := state.Resend != nil && state.Resend.HaltedBecause != ""
	_, again := r.memory.Failing[c.name]
	switch {
	case changes[c.name].Put == nil:
		return fmt.Errorf("it is sent %v with no turn", values)
	case again && !halted && state.Stage == "":
		return nil // It had its turn in the stage that has just passed, and could not be written.
	case halted && !r.healthy(c):
		return nil // It may be what mends it.
	case halted, state.Stage == "":
		return fmt.Errorf("it is sent %v, and no stage is under way", values)
	}
	for _, value := range values {
		for stage := range r.stageOf(c) + 1 {
			failing := r.count(func(o *cluster) bool { return r.stageOf(o) == stage && r.crashesOn(o, value) })
			if failing > r.bar.Spec.Rollout.MaxFailures.IntValue() {
				return fmt.Errorf("it is sent %s, which has failed in stage %d", value, stage)
			}
		}
	}
	return r.checkTurn(c, changes, func(o *cluster, change work.Change) bool { return len(r.stagedValues(o, change)) > 0 })
}

// crashesOn reports whether a target has said that it crashes on a bad value, with nothing on its way that may mend it.
func (r *referee) crashesOn(c *cluster, value string) bool {
	w := r.server.works[c.name]
	if !strings.HasPrefix(value, poison) || !r.selected(c) || !r.holds(c) || c.offline || r.revision(c) != r.plan.Rollout.Revision {
		return false
	}
	special := c.labels["special"] == "yes"
	relabelled := special != (r.sent(c).image == r.bar.Spec.Overrides[0].Image)
	relabelled = relabelled || r.sentTemplate(c).store != c.annotations[store] || r.oldStamps.Has(r.sentTemplate(c).stamp)
	values := r.sentValues(c)
	lags := func(name string) bool {
		return r.vault.value(name) != "" && r.vault.value(name) != values[name] && (name == referenced || values[name] != "")
	}
	return w.Status.ObservedGeneration == w.Generation && w.Status.Reason == api.ReasonCrashLoopBackOff &&
		(values[referenced] == value || values[listed] == value) && !relabelled && !slices.ContainsFunc(allSecrets, lags)
}

// checkSecretStatus: a cluster counts as current if its agent has reported on the hub's value, and only if it has that.
func (r *referee) checkSecretStatus() error {
	for _, name := range allSecrets {
		value, status := r.vault.value(name), api.SecretStatus{}
		if i := slices.IndexFunc(r.bar.Status.Secrets, func(s api.SecretStatus) bool { return s.Name == name }); i >= 0 {
			status = r.bar.Status.Secrets[i]
		}
		has := func(c *cluster) bool { return value != "" && c.values[name] == value }
		behind := func(c *cluster) bool { return r.selected(c) && r.holds(c) && r.sentValues(c)[name] != "" && !has(c) }
		reported := func(c *cluster) bool {
			return r.selected(c) && r.healthy(c) && has(c) && r.sentValues(c)[name] == value
		}
		unlisted := func(c *cluster) bool { return behind(c) && !slices.Contains(status.LaggingClusters, c.name) }
		switch {
		case name == routed && !r.vault.hasIngress:
		case int(status.Current) > r.count(has), int(status.Current) < r.count(reported):
			return fmt.Errorf("%+v, but %d clusters have it and %d have said so", status, r.count(has), r.count(reported))
		case r.count(unlisted) > 0, int(status.Lagging) != len(status.LaggingClusters):
			return fmt.Errorf("%+v, but %d clusters lag", status, r.count(behind))
		case status.Name != "" && r.vault.values[status.Version] != value:
			return fmt.Errorf("%+v, but the hub has %q", status, value)
		}
	}
	return nil
}

// checkSecretsAtRest: every envelope opens, an urgent value is everywhere, and so is any other if the Bar is Ready.
func (r *referee) checkSecretsAtRest() error {
	for _, c := range r.clusters {
		if !r.selected(c) || !r.holds(c) || r.server.refuses[c.name] {
			continue
		}
		for _, e := range r.server.specs[c.name].Secrets {
			value := r.vault.value(e.Name)
			current := r.vault.values[e.Version] == value
			switch {
			case value == "":
			case r.late(c) && string(e.Ciphertext) == rubbish: // Its agent has not tried to open it.
			case r.shut(c, e.Name):
				return fmt.Errorf("%s is left with an envelope of %s that does not open", c.name, e.Name)
			case current && e.KeyID != c.keys[0].Public.ID:
				return fmt.Errorf("%s is left with %s under an old key", c.name, e.Name)
			case c.values[e.Name] != value && !r.shut(c, referenced) && (r.vault.urgent(e.Name) || r.ready().Status == "True"):
				return fmt.Errorf("%s is left with %s, and the Bar is %s", c.name, c.values[e.Name], r.ready().Reason)
			}
		}
		if value := r.vault.value(referenced); value != "" && r.ready().Status == "True" && c.values[referenced] != value {
			return fmt.Errorf("the Bar is Ready, and %s lacks %s", c.name, value)
		}
	}
	return nil
}
