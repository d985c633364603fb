package delivery_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

// haltedByValue stands among the reasons for a resend that a bad value has halted.
const haltedByValue = "HaltedByValue"

var allSecrets = []string{referenced, listed, routed}

func (s *simulation) useSecrets() {
	readSecret(&s.bar.Spec)
	s.bar.Spec.Secrets = pick(s.rand, nil, []api.SecretRef{{Name: listed}})
	s.vault.hasIngress = s.rand.IntN(3) == 0
	for _, name := range allSecrets {
		s.vault.put(name, name+":0")
	}
}

func (s *simulation) upsetSecrets() {
	r, name := s.rand, pick(s.rand, referenced, referenced, referenced, listed, routed)
	s.serial++
	value := fmt.Sprint(pick(r, "", "", poison+"-"), name, ":", s.serial)
	switch r.IntN(20) {
	case 0:
		s.vault.put(name, value, urgently)
	case 1:
		earlier := slices.DeleteFunc(slices.Sorted(maps.Values(s.vault.values)),
			func(value string) bool { return !strings.Contains(value, name) })
		s.vault.put(name, pick(r, earlier...))
	case 2:
		s.vault.remove(name)
	case 3:
		s.vault.put(name, value, disowned)
	case 4:
		s.vault.revoked = !s.vault.revoked
	case 5:
		s.vault.hasIngress = !s.vault.hasIngress
	case 6:
		s.edit(func(spec *api.BarSpec) { spec.Secrets = pick(r, nil, []api.SecretRef{{Name: listed}}) })
	case 7:
		s.notef("the hub restarts")
		s.restartHub()
		return
	case 8, 9, 10, 11, 12:
		s.upsetKeys(pick(r, s.clusters...))
		return
	default:
		s.vault.put(name, value)
	}
	s.notef("Secret %s is %q, labelled %q, urgent %t; revoked %t, Ingress %t, listed %v", name,
		s.vault.value(name), s.vault.label(name), s.vault.urgent(name), s.vault.revoked, s.vault.hasIngress, s.bar.Spec.Secrets)
}

func (s *simulation) upsetKeys(c *cluster) {
	switch s.rand.IntN(6) {
	case 0:
		s.notef("%s has a damaged envelope", c.name)
		s.damage(c)
	case 1:
		s.notef("%s loses its keys", c.name)
		s.takeKeys(c)
	case 2, 3:
		s.notef("%s is reinstalled", c.name)
		s.takeKeys(c)
		c.rotateKey()
	default:
		s.notef("%s rotates its key", c.name)
		c.rotateKey()
	}
}

func (s *simulation) takeKeys(c *cluster) {
	if len(c.keys) > 0 {
		s.server.struck.add(lostKeys)
	}
	c.loseKeys()
}

// mendSecrets brings back the grant, the keys and the sources. The referenced one may stay away, since no Bar needs it.
func (s *simulation) mendSecrets() {
	if !s.vault.inUse() {
		return
	}
	s.vault.revoked = false
	for _, name := range allSecrets {
		if s.vault.value(name) == "" && (name != referenced || s.rand.IntN(2) == 0) {
			s.vault.put(name, name+":0")
		}
	}
	for _, c := range s.clusters {
		if len(c.keys) == 0 {
			c.rotateKey()
		}
	}
}
