package objects

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
)

func TestHandoverListsWhatOnlyTheOldSpecAccountsFor(t *testing.T) {
	spec := func(action api.RemediationAction, services ...string) api.WorkSpec {
		s := api.WorkSpec{Source: api.Source{Kind: api.SourceBar, Namespace: "shop", Name: "web"}, RemediationAction: action}
		for _, name := range services {
			var m api.Manifest
			m.Raw = fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Service","metadata":{"namespace":"shop","name":%q}}`, name)
			s.Manifests = append(s.Manifests, m)
		}
		return s
	}
	a := api.InventoryEntry{ObjectRef: api.ObjectRef{Kind: "Service", Name: "a"}, UID: "1"}
	b := api.InventoryEntry{ObjectRef: api.ObjectRef{Kind: "Service", Name: "b"}}
	for name, tc := range map[string]struct {
		old, next api.WorkSpec
		want      Inventory
	}{
		"a listed object is dropped":    {spec(api.Enforce, "a"), spec(api.Enforce), nil},
		"an unlisted object is kept":    {spec(api.Enforce, "a", "b"), spec(api.Enforce, "b"), nil},
		"an unlisted object is dropped": {spec(api.Enforce, "a", "b"), spec(api.Enforce, "a"), Inventory{a, b}},
		"enforcement ends":              {spec(api.Enforce, "a", "b"), spec(api.Inform, "a", "b"), Inventory{a, b}},
		"nothing was enforced":          {spec(api.Inform, "a", "b"), spec(api.Enforce, "a"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			applied := &api.AppliedBar{Spec: tc.old, Status: api.AppliedBarStatus{Inventory: Inventory{a}}}
			if diff := cmp.Diff(tc.want, Handover(applied, &tc.next)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
