// Command apidiff fails if a program that compiles against one copy of the module might not compile
// against another. Its arguments are the directories of the older and the newer copy.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

// versionChanges begin the reports about constants whose purpose is to change with each release.
var versionChanges = []string{"./manifests.Release: value changed", "./manifests.Image: value changed"}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "apidiff:", err)
		os.Exit(1)
	}
}

func run(dirs []string) error {
	if len(dirs) != 2 {
		return errors.New("name two directories: the older copy of the module, and the newer")
	}
	older, err := load(dirs[0])
	if err != nil {
		return err
	}
	newer, err := load(dirs[1])
	if err != nil {
		return err
	}
	if broken := incompatible(older, newer); len(broken) > 0 {
		return fmt.Errorf("released names must keep working, if only as deprecated aliases or wrappers:\n  %s",
			strings.Join(broken, "\n  "))
	}
	fmt.Printf("The exported names of %d released packages still work.\n", len(older.Packages))
	return nil
}

// load returns the packages of the module in dir that another module can import.
func load(dir string) (*apidiff.Module, error) {
	// Without NeedDeps or NeedSyntax the types come from the build cache, and no dependency is parsed.
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedModule | packages.NeedTypes}
	all, err := packages.Load(config, "./...")
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", dir, err)
	}
	module := &apidiff.Module{}
	for _, pkg := range all {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("loading %s: %w", dir, pkg.Errors[0])
		}
		if pkg.Name == "main" || slices.Contains(strings.Split(pkg.PkgPath, "/"), "internal") {
			continue
		}
		module.Path = pkg.Module.Path
		module.Packages = append(module.Packages, pkg.Types)
	}
	if len(module.Packages) == 0 {
		return nil, fmt.Errorf("%s has no package that can be imported: name the root of a module", dir)
	}
	return module, nil
}

// incompatible describes, in sorted order, the changes that can break an importer.
func incompatible(older, newer *apidiff.Module) []string {
	var broken []string
	for _, change := range apidiff.ModuleChanges(older, newer).Changes {
		begins := func(prefix string) bool { return strings.HasPrefix(change.Message, prefix) }
		if !change.Compatible && !slices.ContainsFunc(versionChanges, begins) {
			broken = append(broken, change.Message)
		}
	}
	slices.Sort(broken)
	return broken
}
