package main

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The names under which kubectl runs a plugin, and asks it for completions.
const (
	pluginProgram    = "kubectl-barkeep"
	completerProgram = "kubectl_complete-barkeep"
)

// invoke prepares root for a command line, whose first word is the program's path. It returns a
// function that rewrites the commands in a text to what this user would type.
func invoke(root *cobra.Command, argv []string) (reword func(string) string) {
	args := argv[1:]
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe") {
	case completerProgram:
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
		fallthrough
	case pluginProgram:
		reword = becomePlugin(root)
	default:
		addCompletionCommand(root)
		reword = func(s string) string { return s }
	}
	root.SetArgs(args)
	return reword
}

func becomePlugin(root *cobra.Command) (reword func(string) string) {
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl barkeep"}
	root.CompletionOptions.DisableDefaultCmd = true // kubectl's own completion covers its plugins.
	var names []string
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	command := regexp.MustCompile("(^|[\\s`])(?:kubectl )?(barkeep (?:" + strings.Join(names, "|") + `)\b)`)
	reword = func(s string) string { return command.ReplaceAllString(s, "${1}kubectl $2") }
	eachCommand(root, func(cmd *cobra.Command) {
		cmd.Long, cmd.Example = reword(cmd.Long), reword(cmd.Example)
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Usage = reword(flag.Usage) })
	})
	return reword
}

// eachCommand visits a command and then all that are below it.
func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}
