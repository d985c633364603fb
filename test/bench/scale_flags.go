package main

import "github.com/spf13/cobra"

// defaultSizes hold every size that has a target. 1000x10 is 10,000 BarWorks.
var defaultSizes = []string{"100x2", "1000x10", "3500x2", "10000x2"}

// scaleOptions are the part of the command line that bounds the largest fleets.
type scaleOptions struct {
	baselineClusters, stormAgents int
	bars, barsPerNamespace        int
}

func (o *scaleOptions) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.IntVar(&o.baselineClusters, "baseline-clusters", 10000, "Largest simulated fleet that the baseline's hub is given; cli needs none")
	f.IntVar(&o.stormAgents, "storm-agents", 5000, "Most agents with a connection of their own in storm")
	f.IntVar(&o.bars, "bars", 20000, "Bars in the measure bars")
	f.IntVar(&o.barsPerNamespace, "bars-per-namespace", 200, "How many of those share a namespace")
}
