package delivery

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/render"
	"github.com/barkeep-dev/barkeep/hub/revision"
	"github.com/barkeep-dev/barkeep/hub/targets"
	"github.com/barkeep-dev/barkeep/internal/bundle"
	"github.com/barkeep-dev/barkeep/internal/canonical"
)

// Catalog renders the revisions of one version of a Bar's spec, each variant once. It may serve many
// plans, one at a time.
type Catalog struct {
	// Revision is the spec's, and Hash its name.
	Revision *render.Revision
	Hash     string
	// Abandoned, if set, is asked before each rendering. Once it says yes, the plan must be thrown away.
	Abandoned func() bool
	// KeepManifests is for a reader that looks at them. Otherwise a rendering with values has none.
	KeepManifests bool

	bar         *api.Bar
	podSecurity string
	renderers   map[string]*render.Renderer
	outputs     map[outputKey]*Rendering
	renderings  map[renderingKey]*Rendering
}

type outputKey struct {
	*render.Renderer
	render.Variant
}

type renderingKey struct {
	*Rendering
	terms
}

// Rendering is a revision as rendered for a group of like clusters. Values of variables can make each
// cluster a group of its own, so such a rendering keeps only a digest of its manifests.
type Rendering struct {
	*render.Output
	digest canonical.WorkDigest
	// complete is set if Spec lacks the manifests, and puts them into a copy of it. size is theirs.
	complete func(*api.WorkSpec)
	size     int
}

// Digest returns the rendering's shape and scale, to compare with work.Shape and work.Replicas.
func (r *Rendering) Digest() *canonical.WorkDigest {
	if r.digest.Hash == "" {
		r.digest = canonical.DigestWork(r.WholeSpec())
	}
	return &r.digest
}

// WholeSpec returns Spec with its manifests.
func (r *Rendering) WholeSpec() api.WorkSpec {
	spec := r.Spec
	if r.complete != nil {
		r.complete(&spec)
	}
	return spec
}

func (r *Rendering) storedSize() int { return r.size + bundle.StoredSize(&r.Spec) }

// usable reports whether a rendering, which may be nil, can be sent.
func (r *Rendering) usable() bool { return r != nil && r.Err == nil }

var abandoned = &Rendering{Output: &render.Output{Err: errors.New("the plan was abandoned")}}

// NewCatalog returns a Catalog. podSecurity is the level enforced in the Bar's namespace, if any.
// Nothing that the Bar's spec points to may be changed afterwards.
func NewCatalog(bar *api.Bar, spec *render.Revision, podSecurity string) *Catalog {
	// The hub keeps a Catalog for each Bar, so it holds on to only what a renderer reads.
	kept := &api.Bar{ObjectMeta: metav1.ObjectMeta{Namespace: bar.Namespace, Name: bar.Name}, Spec: bar.Spec}
	return &Catalog{
		Revision: spec, Hash: spec.Hash(), bar: kept, podSecurity: podSecurity,
		renderers: map[string]*render.Renderer{},
		outputs:   map[outputKey]*Rendering{}, renderings: map[renderingKey]*Rendering{},
	}
}

// bound forgets the renderings once most must be for values that no cluster has any more.
func (c *Catalog) bound(clusters int) {
	if len(c.outputs) > 2*clusters*len(c.renderers)+256 {
		clear(c.outputs)
		clear(c.renderings)
	}
}

// renderer returns that of the spec's revision or a stored one, or nil if there is no such revision.
func (c *Catalog) renderer(hash string, history revision.History) *render.Renderer {
	entry := history.Find(hash)
	if hash != c.Hash && entry == nil {
		return nil
	}
	if c.renderers[hash] == nil {
		content := c.Revision
		if hash != c.Hash {
			var err error
			if content, err = entry.Decode(); err != nil {
				return nil
			}
		}
		c.renderers[hash] = render.NewRenderer(c.bar, content, c.podSecurity)
	}
	return c.renderers[hash]
}

// output returns a variant's rendering, before any terms.
func (c *Catalog) output(renderer *render.Renderer, variant render.Variant) *Rendering {
	key := outputKey{renderer, variant}
	if known := c.outputs[key]; known != nil {
		return known
	}
	out := renderer.Render(variant)
	r := &Rendering{Output: out, digest: out.Digest}
	if out.Err == nil && variant.HasValues() && !c.KeepManifests {
		r.size, r.complete = r.storedSize(), func(spec *api.WorkSpec) { renderer.Complete(spec, variant) }
		r.Spec.Manifests, r.Spec.Compressed = nil, nil
	}
	c.outputs[key] = r
	return r
}

// on returns a rendering on the given terms.
func (c *Catalog) on(base *Rendering, t terms) *Rendering {
	if base.Err != nil || t == (terms{level: base.Spec.Level}) {
		return base
	}
	key := renderingKey{base, t}
	if c.renderings[key] == nil {
		r := &Rendering{Output: new(*base.Output), complete: base.complete, size: base.size}
		r.Spec.Level, r.Spec.Attempt = t.level, t.attempt
		r.Spec.Hash = r.Digest().Hash
		c.renderings[key] = r
	}
	return c.renderings[key]
}

// renderer is Catalog.renderer, looked up once for each plan.
func (p *Plan) renderer(hash string) *render.Renderer {
	renderer, known := p.renderers[hash]
	if !known {
		renderer = p.Catalog.renderer(hash, p.History)
		p.renderers[hash] = renderer
	}
	return renderer
}

// Render returns a revision as rendered for a cluster, or nil if there is no such revision.
func (p *Plan) Render(hash string, cluster *targets.Cluster) *Rendering {
	renderer := p.renderer(hash)
	if renderer == nil {
		return nil
	}
	if p.Catalog.Abandoned != nil && p.Catalog.Abandoned() {
		return abandoned
	}
	has := p.Works[cluster.Name]
	base := p.Catalog.output(renderer, Variant(p.Bar, renderer, cluster, p.state.Restart, p.shareOf(cluster.Name), has))
	return p.Catalog.on(base, p.termsFor(cluster, has, base.Output))
}

// Values returns a cluster's values for the variables that a revision uses there, by name.
func (p *Plan) Values(hash string, cluster *targets.Cluster) map[string]string {
	renderer := p.renderer(hash)
	if renderer == nil {
		return nil
	}
	return renderer.Values(renderer.Variant(cluster, p.state.Restart))
}
