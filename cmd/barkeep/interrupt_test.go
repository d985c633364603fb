package main

import (
	"bytes"
	"context"
	"io"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func TestTheFirstInterruptEndsACommandThatReadsManifests(t *testing.T) {
	for _, command := range []string{"convert", "diff"} {
		t.Run(command, func(t *testing.T) {
			g := NewWithT(t)
			stdin, pipe := io.Pipe()
			defer pipe.CloseWithError(io.ErrClosedPipe)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			var stderr bytes.Buffer
			status := make(chan int, 1)
			go func() {
				status <- run(ctx, []string{"barkeep", command, "-f", "-"}, genericiooptions.IOStreams{In: stdin, Out: io.Discard, ErrOut: &stderr})
			}()
			g.Expect(pipe.Write([]byte("# The command is reading.\n"))).Error().NotTo(HaveOccurred())
			interrupt()
			g.Eventually(status, "10s").Should(Receive(Equal(2)))
			g.Expect(stderr.String()).To(Equal("error: interrupted\n"))
		})
	}
}
