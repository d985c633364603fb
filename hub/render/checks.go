package render

import (
	"fmt"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/promql"
)

// CheckVariables returns the variables that a stage's checks use, or the first mistake in a query.
func CheckVariables(spec *api.BarSpec, stage *api.Stage) ([]api.Variable, error) {
	var used []api.Variable
	for _, check := range stage.Checks {
		facts, err := promql.Inspect(check.Query)
		if err != nil {
			return nil, fmt.Errorf("the query of check %s in stage %s: %w", check.Name, stage.Name, err)
		}
		for _, name := range facts.Variables {
			i := slices.IndexFunc(spec.Variables, func(v api.Variable) bool { return v.Name == name })
			if i < 0 {
				return nil, fmt.Errorf("the query of check %s in stage %s: the variable %s is not declared: add it to spec.variables",
					check.Name, stage.Name, name)
			}
			used = append(used, spec.Variables[i])
		}
	}
	return used, nil
}

// ValuesOn returns a cluster's values by name. It leaves out the variables that have none there.
func ValuesOn(c *targets.Cluster, variables []api.Variable) map[string]string {
	values := map[string]string{}
	for _, variable := range variables {
		if value, err := valueOn(c, variable); err == nil {
			values[variable.Name] = value
		}
	}
	return values
}

func validateChecks(spec *api.BarSpec) error {
	if spec.Rollout == nil {
		return nil
	}
	for i := range spec.Rollout.Stages {
		if _, err := CheckVariables(spec, &spec.Rollout.Stages[i]); err != nil {
			return err
		}
	}
	return nil
}
