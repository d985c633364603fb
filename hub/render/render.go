package render

import (
	"fmt"
	"slices"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/canonical"
	"github.com/barkeep-dev/barkeep/internal/kinds"
)

// Variant is all that rendering needs to know of a cluster. Clusters with equal variants get equal manifests.
type Variant struct {
	// overrides has bit i set when the revision's override i matches. A Bar has at most 64.
	overrides   uint64
	replicas    int32
	hasReplicas bool
	// values has one for each of the revision's variables, each followed by valueEnd. With none, they are samples.
	values string
	// lacks says which variable has no value, and why.
	lacks string
	// restart is the digest of the Bar's latest request to restart.
	restart string
}

// Object is one rendered manifest.
type Object struct {
	api.ObjectRef
	JSON []byte
}

// Manifests renders a revision of the Bar, in apply order. Of the Bar it reads only name and namespace.
func Manifests(bar *api.Bar, r *Revision, variant Variant) ([]Object, error) {
	objects, plain, err := build(bar, r, r.resources(), variant)
	if err != nil || plain {
		return objects, err
	}
	return objects, checkSize(objects)
}

// build renders a revision whose resources have been read. plain is true if release 0.1 could have made the result.
func build(bar *api.Bar, r *Revision, resources []*resource, v Variant) (objects []Object, plain bool, err error) {
	r, resources = r.withValues(resources, v)
	a, err := newApplication(bar, r, resources, v)
	if err != nil {
		return nil, false, err
	}
	if objects, err = a.objects(v); err != nil {
		return nil, false, err
	}
	return objects, a.plain(objects), nil
}

// Output is a revision rendered for a group of like clusters. It is shared, so it must not be changed.
type Output struct {
	// Spec is the BarWork's spec, but for issuedAt. Unless release 0.1 could have made it, it has the
	// level None and may be compressed.
	Spec api.WorkSpec
	// Content is a hash of the manifests, health checks and listed Secrets: equal for two revisions
	// that do not differ on a cluster.
	Content string
	// Services names the Services among the manifests that are in the Bar's namespace.
	Services []string
	// Secrets are those that the Bar lists or refers to, and EmptySecrets those among the manifests.
	Secrets      []SecretNeed
	EmptySecrets []api.ObjectRef
	// Version is the revision's.
	Version string
	// HasJobs is true if a Job is among the manifests.
	HasJobs bool
	// Digest is that of Spec if the variant has values, and otherwise zero.
	Digest canonical.WorkDigest
	// Err is why the revision cannot be rendered for these clusters.
	Err error
}

// Renderer renders one revision of a Bar, once for each variant however many clusters share it.
// Only Complete is safe for concurrent use.
type Renderer struct {
	bar      *api.Bar
	revision *Revision
	// resources are the revision's, and use is that of its variables. Both are read when first needed.
	resources []*resource
	use       *variableUse
	base      api.WorkSpec
	// Replica counts come from the Bar as it is now, and all else from the revision.
	scaling, overrides []matcher
	outputs            map[Variant]*Output
}

// NewRenderer returns a Renderer. podSecurity is the level enforced in the Bar's namespace, if any.
func NewRenderer(bar *api.Bar, revision *Revision, podSecurity string) *Renderer {
	if !slices.Contains([]string{"privileged", "restricted"}, podSecurity) {
		podSecurity = ""
	}
	return &Renderer{
		bar:      bar,
		revision: revision,
		base: api.WorkSpec{
			Source:            api.Source{Kind: api.SourceBar, Namespace: bar.Namespace, Name: bar.Name},
			State:             api.StatePresent,
			Revision:          revision.Hash(),
			PodSecurity:       podSecurity,
			HealthChecks:      revision.HealthChecks,
			RemediationAction: unless(bar.Spec.RemediationAction, api.Enforce),
			ConflictPolicy:    unless(bar.Spec.ConflictPolicy, api.ConflictFail),
			DriftPolicy:       unless(bar.Spec.DriftPolicy, api.DriftDeclared),
			DeletionPolicy:    unless(bar.Spec.DeletionPolicy, api.RemovalDelete),
			UninstallPolicy:   unless(bar.Spec.UninstallPolicy, api.RemovalKeep),
		},
		scaling:   matchers(bar.Spec.Overrides),
		overrides: matchers(revision.Overrides),
		outputs:   map[Variant]*Output{},
	}
}

// unless leaves out a default, so that spelling it out changes no BarWork.
func unless[T ~string](value, byDefault T) T {
	if value == byDefault {
		return ""
	}
	return value
}

// For is On for a cluster that has only a name and labels, and a Bar that has never been restarted.
func (r *Renderer) For(cluster string, labels map[string]string) *Output {
	return r.On(&targets.Cluster{Name: cluster, Labels: labels}, "")
}

// On returns the output for a cluster, and keeps it. restart is the Bar's status.rollout.restart.
func (r *Renderer) On(c *targets.Cluster, restart string) *Output {
	return r.Output(r.Variant(c, restart))
}

// Output returns a variant's output, and keeps it.
func (r *Renderer) Output(variant Variant) *Output {
	out, ok := r.outputs[variant]
	if !ok {
		out = r.Render(variant)
		r.outputs[variant] = out
	}
	return out
}

func (r *Renderer) read() {
	if r.use == nil {
		r.resources = r.revision.resources()
		r.use = r.revision.variableUse(r.resources)
	}
}

// Variant returns a cluster's variant. restart is the Bar's status.rollout.restart.
func (r *Renderer) Variant(c *targets.Cluster, restart string) Variant {
	r.read()
	v := r.variant(c.Name, c.Labels)
	v.restart = restart
	r.takeValues(&v, c)
	return v
}

func (r *Renderer) variant(cluster string, labels map[string]string) Variant {
	var v Variant
	for i, matches := range r.overrides {
		if matches(cluster, labels) {
			v.overrides |= 1 << i
		}
	}
	replicas := r.bar.Spec.Replicas
	for i, o := range r.bar.Spec.Overrides {
		if o.Replicas != nil && r.scaling[i](cluster, labels) {
			replicas = o.Replicas
		}
	}
	if replicas != nil && r.revision.HasWorkload() {
		v.replicas, v.hasReplicas = *replicas, true
	}
	return v
}

// Render returns a variant's output, and does not keep it.
func (r *Renderer) Render(variant Variant) *Output {
	r.read()
	switch {
	case r.use.err != nil:
		return &Output{Err: r.use.err}
	case variant.lacks != "":
		return &Output{Err: fmt.Errorf("%w %s", ErrValue, variant.lacks)}
	}
	objects, plain, err := build(r.bar, r.revision, r.resources, variant)
	if err != nil {
		return &Output{Err: r.blame(variant, err)}
	}
	out := &Output{Spec: r.base, Content: contentOf(objects, r.revision), Version: r.revision.Version}
	if out.Secrets, err = secretNeeds(r.revision.Secrets, objects, r.bar.Namespace); err != nil {
		return &Output{Err: err}
	}
	for _, obj := range objects {
		if kinds.Is(obj.ObjectRef, kinds.Secret) {
			out.EmptySecrets = append(out.EmptySecrets, obj.ObjectRef)
		}
		if kinds.Is(obj.ObjectRef, kinds.Service) && obj.Namespace == "" {
			out.Services = append(out.Services, obj.Name)
		}
		out.HasJobs = out.HasJobs || kinds.Is(obj.ObjectRef, kinds.Job)
	}
	out.Spec.Manifests = manifestsOf(objects)
	if !plain {
		out.Spec.Level = api.LevelNone
	}
	if variant.HasValues() {
		out.Digest = canonical.DigestWork(out.Spec)
		out.Spec.Hash = out.Digest.Hash
	} else {
		out.Spec.Hash = canonical.WorkHash(out.Spec)
	}
	if !plain {
		if err := pack(&out.Spec, objects); err != nil {
			return &Output{Err: err}
		}
	}
	return out
}

// Complete gives a spec the manifests of a variant that Render has rendered without an error.
func (r *Renderer) Complete(spec *api.WorkSpec, variant Variant) {
	objects, plain, _ := build(r.bar, r.revision, r.resources, variant)
	spec.Manifests = manifestsOf(objects)
	if !plain {
		_ = pack(spec, objects)
	}
}

func manifestsOf(objects []Object) []api.Manifest {
	manifests := make([]api.Manifest, len(objects))
	for i, obj := range objects {
		manifests[i].Raw = obj.JSON
	}
	return manifests
}

func contentOf(objects []Object, r *Revision) string {
	parts := make([][]byte, len(objects))
	for i, obj := range objects {
		parts[i] = obj.JSON
	}
	if len(r.HealthChecks) > 0 {
		parts = append(parts, canonical.JSON(r.HealthChecks))
	}
	if len(r.Secrets) > 0 {
		parts = append(parts, canonical.JSON(r.Secrets))
	}
	return canonical.Hash(parts)
}
