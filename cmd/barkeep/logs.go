package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	api "github.com/barkeep-dev/barkeep/apis/barkeep/v1alpha1"
	"github.com/barkeep-dev/barkeep/hub/logs"
)

const maxLogClusters = 50

type logsOptions struct {
	genericiooptions.IOStreams
	spec               api.LogRequestSpec
	clusters           []string
	tail               int32
	since              time.Duration
	follow, timestamps bool
	output             string
	// picked is true if the clusters were not named.
	picked   bool
	printing sync.Mutex
	printed  bool
}

func newLogsCommand(streams genericiooptions.IOStreams) *cobra.Command {
	o := &logsOptions{IOStreams: streams}
	cmd := &cobra.Command{
		Use:   "logs [BAR] [--cluster CLUSTER]",
		Short: "Print an agent's log, or the logs of a Bar's pods",
		Long: fmt.Sprintf(`Print an agent's log, or the logs of a Bar's pods. They come through the hub, so you need no access to the cluster.
Without --cluster, read a Bar on up to %d of the clusters on which it fails.`, maxFailingClusters),
		Example: `  # Wherever a Bar fails
  barkeep logs web

  # What the agent of cluster1 has been doing
  barkeep logs --cluster cluster1 --since 10m

  # The last words of a container that crashes
  barkeep logs --cluster cluster1 web --previous

  # Follow a Bar on two clusters
  barkeep logs --cluster cluster1,cluster2 web --follow`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.clusters, "cluster", nil, "Managed clusters to read from; repeat it, or separate them with commas")
	flags.StringVar(&o.spec.Pod, "pod", "", "Read only this pod, or the pods of this workload (default up to 20, those that are not ready first)")
	flags.StringVarP(&o.spec.Container, "container", "c", "", "Container to read (default one that holds the pod up or has crashed, else as kubectl)")
	flags.BoolVarP(&o.spec.Previous, "previous", "p", false, "Read the container's last run that has ended, also after a rollback")
	flags.Int32Var(&o.tail, "tail", api.DefaultTailLines, fmt.Sprintf("Lines of each pod to start with, up to %d, which is also the default with --since", api.MaxTailLines))
	flags.DurationVar(&o.since, "since", 0, "Leave out lines older than this, such as 10m")
	flags.BoolVarP(&o.follow, "follow", "f", false, "Keep printing new lines")
	flags.BoolVar(&o.timestamps, "timestamps", false, "Begin each line with its time")
	flags.StringVarP(&o.output, "output", "o", "", "json prints each line as an object")
	kube := addKubeFlags(cmd)
	completeFlag(cmd, "cluster", kube.clusterNames())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := o.complete(args, flags.Changed("tail")); err != nil {
			return err
		}
		hub, err := kube.connect()
		if err != nil {
			return err
		}
		if len(args) == 1 {
			o.spec.Bar = &api.BarRef{Namespace: hub.namespace, Name: args[0]}
		}
		if len(o.clusters) == 0 {
			if err := o.pickFailing(cmd.Context(), kube); err != nil {
				return err
			}
		}
		return o.read(cmd.Context(), hub)
	}
	return cmd
}

// read prints the logs of all clusters at once. One that fails does not stop the others.
func (o *logsOptions) read(ctx context.Context, hub *connection) error {
	var group errgroup.Group
	for _, cluster := range o.clusters {
		group.Go(func() error {
			reader := logs.Reader{Client: hub, Cluster: cluster, Spec: o.spec, Follow: o.follow, Emit: o.print}
			err := reader.Read(ctx)
			if err == nil {
				return nil
			}
			o.printing.Lock()
			defer o.printing.Unlock()
			fmt.Fprintf(o.ErrOut, "error: %s: %v\n", cluster, err)
			return exitError{status: 1}
		})
	}
	err := group.Wait()
	if err == nil && !o.printed && !o.follow {
		fmt.Fprintln(o.ErrOut, "There are no log lines.")
	}
	return err
}

func (o *logsOptions) complete(args []string, tailGiven bool) error {
	o.clusters = slices.Compact(slices.Sorted(slices.Values(o.clusters)))
	if o.tail == -1 || o.since > 0 && !tailGiven {
		o.tail = api.MaxTailLines
	}
	switch {
	case len(o.clusters)+len(args) == 0, slices.Contains(o.clusters, ""):
		return errors.New("name a Bar, or name a cluster with --cluster; `barkeep status` lists them")
	case len(args) == 1 && len(validation.IsDNS1123Label(args[0])) > 0:
		return fmt.Errorf("%q is not the name of a Bar: give the name alone, and its namespace with --namespace", args[0])
	case len(o.clusters) > maxLogClusters:
		return fmt.Errorf("--cluster names %d clusters: use at most %d", len(o.clusters), maxLogClusters)
	case o.tail < 0 || o.tail > api.MaxTailLines:
		return fmt.Errorf("--tail is %d: use 0 to %d", o.tail, api.MaxTailLines)
	case o.since < 0:
		return fmt.Errorf("--since is %s: use a positive duration, such as 10m", o.since)
	case o.follow && o.spec.Previous:
		return errors.New("a previous run has ended, so it cannot be followed: leave out --follow or --previous")
	case o.output != "" && o.output != "json":
		return fmt.Errorf("--output is %q: use json, or leave it out", o.output)
	}
	o.spec.TailLines, o.spec.SinceSeconds = &o.tail, int32(min(math.Ceil(o.since.Seconds()), math.MaxInt32))
	return nil
}

// print writes lines to stdout and notices to stderr, each with what it takes to tell its source.
func (o *logsOptions) print(entries []logs.Entry) {
	o.printing.Lock()
	defer o.printing.Unlock()
	o.printed = o.printed || len(entries) > 0
	for _, e := range entries {
		prefix := ""
		if o.spec.Bar != nil && o.spec.Pod != e.Pod {
			prefix = e.Pod
		}
		if len(o.clusters) > 1 || o.picked {
			prefix = path.Join(e.Cluster, prefix)
		}
		if prefix != "" {
			prefix = "[" + prefix + "] "
		}
		switch {
		case o.output == "json":
			_ = json.NewEncoder(o.Out).Encode(e) // A closed pipe ends the program.
		case e.Notice:
			fmt.Fprintf(o.ErrOut, "%s: %s\n", path.Join(e.Cluster, e.Pod), e.Text)
		case o.timestamps:
			fmt.Fprintf(o.Out, "%s%s %s\n", prefix, e.Time.UTC().Format("2006-01-02T15:04:05.000000Z"), e.Text)
		default:
			fmt.Fprintf(o.Out, "%s%s\n", prefix, e.Text)
		}
	}
}
