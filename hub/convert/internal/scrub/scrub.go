// Package scrub takes quoted input out of the messages of Helm and Kustomize. Any of it may be a Secret's value.
package scrub

import "regexp"

// rule replaces a part of a message. The replacement may name the pattern's groups.
type rule struct {
	pattern     *regexp.Regexp
	replacement string
}

func replace(pattern, replacement string) rule { return rule{regexp.MustCompile(pattern), replacement} }

// nextMessage matches the start of a line that is Helm's own.
const nextMessage = `\n(?:Error: |warning: |WARNING: |level=[A-Z]+ |\w+\.go:\d+: |\d{4}/\d\d/\d\d \d\d:)`

var rules = []rule{
	// Kustomize quotes whole generators, patches and objects.
	replace(`(?s)literal sources \[.*expected key=value`, "a generator has a literal that is not key=value"),
	replace(`(?s)line \[[\d ]*\] has invalid utf8 bytes : .*`, "a line is not UTF-8"),
	replace(`(?s)(from|for) generator &?\{.*\}: `, "$1 a generator: "),
	replace("(?s)(trouble configuring builtin \\w+) with config: `.*`", "$1"),
	replace(`(?s)\[patch: .*"\]`, "an inline patch"),
	replace(`(?s)(a target for patch|one of patch and path|can't be set at the same time)\s.*`, "$1"),
	replace(`(?s)(missing kind|missing metadata\.name|empty item at .*?) in object .*`, "$1 in an object"),
	replace(`(?s)(: node contents| for the following resource):.*`, ""),

	// Helm quotes values that do not fit the chart's. One may have several lines, so it lasts until the next message.
	replace(`(?s)(non-table value|non table for \S+) \(.*?(`+nextMessage+`|$)`, "$1$2"),
	replace(`(?s)(failed parsing --set(?:-string|-json)?) data.*`,
		"$1: write KEY=VALUE, with a backslash before each comma in the value"),
	replace(`(at '[^']*': )'.*' (does not match pattern|is not valid)`, "${1}the value $2"),

	// Both pass on what their YAML parsers say.
	replace(`unknown anchor '[^']*' referenced`, "a value begins with * and names no anchor: put it in quotes"),
	replace(`invalid map key: .*`, "a mapping or a list stands for a key, as after {{: put the value in quotes"),
	replace(`(?s)unsupported map key of type: .*`, "a key is empty, null or too large a number: put it in quotes"),
	replace("(?s)cannot decode !!\\w+ `.*` as a (!!\\w+)", "a value does not fit its tag $1: remove the tag"),
	replace("(?s)(cannot unmarshal !!\\w+) `.{0,10}` into", "$1 into"),
	replace(`(cannot unmarshal number) \S+ into`, "$1 into"),
}

// Text returns a message without the input that it quotes.
func Text(message string) string {
	for _, r := range rules {
		message = r.pattern.ReplaceAllString(message, r.replacement)
	}
	return message
}
