package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/convert"
	"github.com/barkeep-dev/barkeep/hub/input"
)

type convertFlags struct {
	app, selector, placement, namespace, config, output string
	inform, adopt                                       bool
	sources                                             convert.Sources
	// helm holds the flags that mean something only with --chart.
	helm *pflag.FlagSet
}

const convertHelp = `With --app, make one Bar of all the input, and say which grant it needs.
ManifestWorks are unwrapped, and hooks and waves become steps.

Without it, turn each Deployment and DaemonSet into a Bar with its companions, and print the Bars with the
ConfigMaps and Ingresses that go on the hub beside them.

Either way, Secrets with data become hub Secrets that travel sealed. The output then holds their
values: do not commit it.

No cluster is contacted. Exit status: 0 if all is converted, 1 if something that a cluster may need is
left out (stderr lists it), 2 on an error.`

const convertExamples = `  barkeep convert --app shop -f manifests/ --cluster-selector env=prod > shop.yaml
  barkeep convert --app shop -n shop --chart ./chart --values prod.yaml > shop.yaml
  barkeep convert --app shop --kustomize overlays/prod > shop.yaml

  # One Bar for each workload.
  barkeep convert -f manifests/ --cluster-selector env=prod > bars.yaml

  # See how the clusters differ from the manifests, and change nothing there.
  barkeep convert --app shop -n shop -f manifests/ --inform | kubectl apply -f -

  # Take over what runs on a cluster, with no restart.
  kubectl --context edge-1 -n shop get deploy,svc,sa,cm -o yaml | barkeep convert -f - --adopt`

func newConvertCommand() *cobra.Command {
	var f convertFlags
	cmd := &cobra.Command{
		Use:     "convert [--app NAME] (-f FILE | --chart CHART | --kustomize FOLDER)",
		Short:   "Turn existing manifests, a chart or a kustomization into Bars",
		Long:    convertHelp,
		Example: convertExamples,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.app, "app", "", "Make one Bar of this name of all the input")
	flags.StringVar(&f.selector, "cluster-selector", "",
		"Pick clusters by label, as in env=prod (default: those of the input's ManifestWorks, else every permitted cluster)")
	flags.StringVar(&f.placement, "placement", "", "Pick clusters by this Placement instead")
	flags.StringVarP(&f.namespace, "namespace", "n", "",
		"The namespace of objects that name none, and with --app the Bar's (default there: the one that the input means)")
	flags.BoolVar(&f.inform, "inform", false, "Set remediationAction: Inform, to report differences and change nothing")
	flags.BoolVar(&f.adopt, "adopt", false, "Set conflictPolicy: Adopt, to take over objects of the same names")
	flags.StringVar(&f.config, "config", "",
		"ConfigMaps: sync (labelled; an edit restarts pods) or inline (in the Bar, under their own names). "+
			"Default: inline with --app, --inform or --adopt, else sync")
	flags.StringVarP(&f.output, "output", "o", "yaml", "Output format: yaml or json")
	flags.StringVarP(&f.sources.Kustomization, "kustomize", "k", "", "Build the kustomization in this folder")
	flags.StringVar(&f.sources.Chart.Ref, "chart", "",
		"Render this chart with your helm: a folder, an archive, REPOSITORY/NAME or a URL")
	f.helm = helmFlags(&f.sources.Chart)
	flags.AddFlagSet(f.helm)
	addFileFlag(cmd, &f.sources.Paths)
	reportsFindings(cmd, func(args []string) (bool, error) { return f.run(cmd, args) })
	return cmd
}

// passedOn is a flag that goes to helm as it is. Such flags keep their order, since a later one wins.
type passedOn struct {
	name string
	to   *[]string
}

func (passedOn) String() string { return "" }
func (passedOn) Type() string   { return "string" }

func (p passedOn) Set(value string) error {
	*p.to = append(*p.to, "--"+p.name+"="+value)
	return nil
}

func helmFlags(chart *convert.Chart) *pflag.FlagSet {
	flags := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	flags.StringArrayVar(&chart.Values, "values", nil, "With --chart: a file of values, or - for stdin. Repeatable")
	flags.StringVar(&chart.Version, "version", "", "With --chart: the version to download (default: the latest)")
	flags.StringVar(&chart.Repo, "repo", "", "With --chart: the URL of the repository that has it")
	flags.StringVar(&chart.Release, "release", "", "With --chart: the name of the release (default: that of --app)")
	for name, usage := range map[string]string{
		"set":          "values, as in image.tag=2,replicas=3. Repeatable",
		"set-string":   "values that stay strings. Repeatable",
		"set-json":     "values in JSON. Repeatable",
		"set-file":     "values from files, as in config=app.ini. Repeatable",
		"kube-version": "the version of Kubernetes that the templates see",
		"api-versions": "further API versions that the templates see. Repeatable",
	} {
		flags.Var(passedOn{name, &chart.Flags}, name, "With --chart: "+usage)
	}
	return flags
}

func (f *convertFlags) run(cmd *cobra.Command, args []string) (leftOut bool, err error) {
	options, err := f.options()
	if err = cmp.Or(f.checkSources(cmd, args), err); err != nil {
		return false, err
	}
	f.sources.Stdin = cmd.InOrStdin()
	f.sources.Chart.Namespace = cmp.Or(f.namespace, metav1.NamespaceDefault)
	f.sources.Chart.Release = cmp.Or(f.sources.Chart.Release, f.app)
	in, err := f.sources.Read(cmd.Context())
	if errors.Is(err, input.ErrNoKind) && f.sources.Chart.Ref != "" {
		return false, fmt.Errorf("%w; a chart's values go in --values, not -f", err)
	}
	if err != nil {
		return false, err
	}
	result, err := f.convert(in.Objects, options)
	if err != nil {
		return false, err
	}
	in.Annotate(result)
	write := result.WriteYAML
	if f.output == "json" {
		write = result.WriteJSON
	}
	if err := write(cmd.OutOrStdout()); err != nil {
		return false, err
	}
	fmt.Fprint(cmd.ErrOrStderr(), result.Report())
	return len(result.Omissions) > 0, nil
}

func (f *convertFlags) convert(objects []input.Object, options convert.AppOptions) (*convert.Result, error) {
	if f.app != "" {
		return convert.App(objects, options)
	}
	if err := input.Settle(objects, f.namespace, f.namespace != ""); err != nil {
		return nil, fmt.Errorf("%w%s", err, hintAtApp(err))
	}
	return convert.Convert(objects, options.Options)
}

func hintAtApp(err error) string {
	if errors.Is(err, input.ErrOtherNamespace) {
		return ", or pass --app NAME for one Bar that spans namespaces"
	}
	return ""
}

func (f *convertFlags) checkSources(cmd *cobra.Command, args []string) error {
	s := f.sources
	var stray error
	f.helm.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && s.Chart.Ref == "" {
			stray = fmt.Errorf("--%s is for a chart: name one with --chart", flag.Name)
		}
	})
	switch {
	case stray != nil:
		return stray
	case len(args) > 0 || len(s.Paths) == 0 && s.Chart.Ref == "" && s.Kustomization == "":
		return fmt.Errorf("%w, or pass --chart or --kustomize", errNoFiles(cmd))
	case cmd.Flags().Changed("app") && f.app == "":
		return errors.New("--app is empty: give the Bar a name")
	case s.Chart.Ref != "" && f.app == "" && s.Chart.Release == "":
		return errors.New("--chart needs a name for the release: pass --app NAME, or --release NAME for a Bar per workload")
	case slices.Contains(s.Paths, "-") && slices.Contains(s.Chart.Values, "-"):
		return errors.New("-f and --values both read stdin: give one of them a file")
	}
	return nil
}

func (f *convertFlags) options() (convert.AppOptions, error) {
	o := convert.AppOptions{Name: f.app, Namespace: f.namespace}
	o.InlineConfig = f.config == "inline" || f.config == "" && (f.inform || f.adopt)
	if f.sources.Chart.Ref != "" {
		o.Fallback = metav1.NamespaceDefault // The templates were told so.
	}
	if f.inform {
		o.RemediationAction = api.Inform
	}
	if f.adopt {
		o.ConflictPolicy = api.ConflictAdopt
	}
	var err error
	switch {
	case f.output != "yaml" && f.output != "json":
		err = fmt.Errorf("--output is %q: use yaml or json", f.output)
	case f.config != "" && f.config != "sync" && f.config != "inline":
		err = fmt.Errorf("--config is %q: use sync or inline", f.config)
	case f.config == "sync" && f.app != "":
		err = errors.New("with --app, ConfigMaps keep their names: remove --config, " +
			"and set restartOnConfigChange in the Bar if an edit should restart pods")
	case f.placement != "" && f.selector != "":
		err = errors.New("pass --cluster-selector or --placement, not both")
	case f.placement != "":
		o.PlacementRef = &api.PlacementRef{Name: f.placement}
	case f.selector != "" || f.app == "":
		o.ClusterSelector, err = convert.ParseSelector(f.selector)
	}
	if err == nil && f.app != "" {
		err = o.Check()
	}
	return o, err
}
