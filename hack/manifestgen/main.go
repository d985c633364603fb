// Manifestgen finishes the generated manifests: it tightens and trims the CRDs that controller-gen
// wrote, packs the agent's manifests into the AddOnTemplate, and derives the Helm chart's objects and
// the API reference from them. It runs in the manifests folder.
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	err := errors.Join(finishCRDs("crds"), writeTemplate(), writeChart("../charts/barkeep"),
		writeReference("../docs/api.md", "../apis/barkeep/v1alpha1"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "manifestgen:", err)
		os.Exit(1)
	}
}
