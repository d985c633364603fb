// Package chart renders a Helm chart with the user's own helm, and finds what such a rendering gets wrong.
package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/convert/internal/scrub"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// Chart says what to render, in the terms of `helm template`.
type Chart struct {
	// Ref is a folder, an archive, REPOSITORY/NAME, a URL, or a name in Repo.
	Ref string
	// Repo and Version pick a chart that is not on this machine.
	Repo, Version string
	// Release and Namespace are what the templates see as .Release.Name and .Release.Namespace.
	Release, Namespace string
	// Values are files, URLs, or - for stdin. A later one wins.
	Values []string
	// Flags are further flags of `helm template`, such as --set=replicas=2.
	Flags []string
}

// Render returns the chart's objects, CRDs and hooks included.
func Render(ctx context.Context, c Chart, stdin io.Reader, notes *remarks.List) ([]input.Object, error) {
	scratch, err := os.MkdirTemp("", "barkeep-chart-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	path, err := c.fetch(ctx, scratch)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"template", "--include-crds", "--namespace=" + c.Namespace}, c.Flags)
	for _, values := range c.Values {
		file, err := rereadable(values, stdin, scratch)
		if err != nil {
			return nil, err
		}
		args = append(args, "--values="+file)
	}
	args = append(args, "--", c.Release, path)

	objects, warnings, err := template(ctx, args)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("the chart %s renders no objects: check its values", c.Ref)
	}
	for line := range strings.Lines(warnings) {
		notes.Say("helm says: %s", strings.TrimSpace(line))
	}
	again, _, err := template(ctx, args)
	if err != nil {
		return nil, err
	}
	noteRandom(objects, again, notes)
	return objects, noteLookups(path, notes)
}

// fetch returns the path of the chart. One that is not on this machine is downloaded, so that both
// renderings are of one version and its templates can be read.
func (c Chart) fetch(ctx context.Context, scratch string) (string, error) {
	if c.Repo == "" {
		_, err := os.Stat(c.Ref)
		if err == nil {
			return c.Ref, nil
		}
		if filepath.IsAbs(c.Ref) || strings.HasPrefix(c.Ref, ".") {
			return "", fmt.Errorf("--chart takes a folder, an archive, REPOSITORY/NAME or a URL: %w", err)
		}
	}
	_, _, err := helm(ctx, "pull", "--destination="+scratch, "--repo="+c.Repo, "--version="+c.Version, "--", c.Ref)
	if err != nil {
		return "", fmt.Errorf("the chart %s is no file or folder, and %w", c.Ref, err)
	}
	archives, err := os.ReadDir(scratch)
	if err != nil || len(archives) != 1 {
		return "", fmt.Errorf("`helm pull` left no single archive of %s: download it, and pass the file", c.Ref)
	}
	return filepath.Join(scratch, archives[0].Name()), nil
}

// rereadable returns a path that gives the same values to both renderings, as a pipe would not.
func rereadable(values string, stdin io.Reader, scratch string) (string, error) {
	from := stdin
	if values != "-" {
		// helm itself reads URLs and comma-separated lists, and reports a file that is missing.
		if info, err := os.Stat(values); err != nil || info.Mode().IsRegular() || info.IsDir() {
			return values, nil
		}
		pipe, err := os.Open(values)
		if err != nil {
			return "", err
		}
		defer pipe.Close()
		from = pipe
	}
	file, err := os.CreateTemp(scratch, "values-*.yaml")
	if err != nil {
		return "", err
	}
	size, err := io.Copy(file, io.LimitReader(from, input.MaxSize+1))
	if size > input.MaxSize {
		err = fmt.Errorf("the values in %s are over the limit of %d MiB: check the file", values, input.MaxSize>>20)
	}
	return file.Name(), errors.Join(err, file.Close())
}

func helm(ctx context.Context, args ...string) (stdout []byte, stderr string, err error) {
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, "helm", args...)
	cmd.Stderr = &messages
	stdout, err = cmd.Output()
	const debugHint = "Use --debug flag to render out invalid YAML" // convert has no such flag.
	stderr = scrub.Text(strings.TrimSpace(strings.ReplaceAll(messages.String(), debugHint, "")))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("--chart needs helm on the PATH: install it, or pass the output of `helm template` with -f")
	case err != nil && stderr != "":
		err = fmt.Errorf("`helm %s` failed: %s", args[0], strings.TrimPrefix(stderr, "Error: "))
	case err != nil:
		err = fmt.Errorf("`helm %s` failed: %w", args[0], err)
	}
	return stdout, stderr, err
}

func template(ctx context.Context, args []string) (objects []input.Object, warnings string, err error) {
	stdout, warnings, err := helm(ctx, args...)
	if err != nil {
		return nil, "", err
	}
	objects, err = parse(stdout)
	return objects, warnings, err
}

// sourceHeader is what helm writes before each document.
var sourceHeader = regexp.MustCompile(`(?m)^---\r?\n# Source: ([^\r\n]*)\r?\n`)

// parse reads the output of `helm template`. Each object's origin is the template that made it.
func parse(stream []byte) ([]input.Object, error) {
	if len(stream) > input.MaxSize {
		return nil, fmt.Errorf("the chart renders more than %d MiB: turn parts of it off", input.MaxSize>>20)
	}
	names := []string{"helm's output"}
	for _, header := range sourceHeader.FindAllSubmatch(stream, -1) {
		names = append(names, text.Line(string(header[1])))
	}
	var order []string
	documents := map[string][]string{}
	for i, document := range sourceHeader.Split(string(stream), -1) {
		if documents[names[i]] == nil {
			order = append(order, names[i])
		}
		documents[names[i]] = append(documents[names[i]], document)
	}
	var objects []input.Object
	for _, name := range order {
		found, err := input.Parse(name, []byte(strings.Join(documents[name], "---\n")), input.MaxSize)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
