package chart

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/barkeep-dev/barkeep/hub/convert/internal/remarks"
	"github.com/barkeep-dev/barkeep/hub/input"
	"github.com/barkeep-dev/barkeep/internal/text"
)

var (
	action = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{\{.*?\}\}`)
	// inert are the comments and strings within an action.
	inert      = regexp.MustCompile("(?s)/\\*.*?\\*/|\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`")
	lookupCall = regexp.MustCompile(`[\s({|=]lookup[\s(]`)
)

// noteLookups names the templates that ask a cluster for objects, subcharts included.
func noteLookups(chart string, notes *remarks.List) error {
	var s search
	if err := s.chart(chart); err != nil {
		return fmt.Errorf("read the templates of %s: %w", chart, err)
	}
	if slices.Sort(s.found); len(s.found) > 0 {
		notes.Say("the chart calls lookup, in %s. No cluster is asked, so it finds nothing, as on a first install: "+
			"see that --set or --values give what it would find, such as an existing password", text.Names(s.found))
	}
	return nil
}

// search collects the templates that call lookup. helm has loaded the chart, and so has checked its size.
type search struct{ found []string }

func (s *search) chart(root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return withFile(root, func(r io.Reader) error { return s.archive("", r) })
	}
	return s.folder("", root)
}

func (s *search) folder(prefix, root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file := filepath.Join(root, filepath.FromSlash(name))
		info, err := os.Stat(file)
		switch {
		case err != nil:
			return nil //nolint:nilerr // helm has rendered the chart without this file.
		case info.IsDir() && path.Dir(name) == "charts": // A link to a subchart.
			return s.folder(path.Join(prefix, name), file)
		case !info.Mode().IsRegular() || !isTemplate(name) && !isSubchart(name):
			return nil
		}
		return withFile(file, func(r io.Reader) error { return s.file(path.Join(prefix, name), r) })
	})
}

func withFile(name string, read func(io.Reader) error) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return read(f)
}

func (s *search) archive(prefix string, r io.Reader) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = s.file(path.Join(prefix, header.Name), files)
		}
		if err != nil {
			return err
		}
	}
}

func isTemplate(name string) bool {
	return strings.Contains("/"+name, "/templates/") && path.Base(name) != "NOTES.txt"
}

func isSubchart(name string) bool {
	return path.Base(path.Dir(name)) == "charts" && path.Ext(name) == ".tgz"
}

func (s *search) file(name string, r io.Reader) error {
	if isSubchart(name) {
		return s.archive(path.Dir(name), r)
	}
	if !isTemplate(name) {
		return nil
	}
	source, err := io.ReadAll(io.LimitReader(r, input.MaxSize))
	if callsLookup(source) {
		s.found = append(s.found, name)
	}
	return err
}

func callsLookup(template []byte) bool {
	return slices.ContainsFunc(action.FindAll(template, -1), func(code []byte) bool {
		return lookupCall.Match(inert.ReplaceAll(code, []byte(" ")))
	})
}
