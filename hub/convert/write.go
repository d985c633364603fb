package convert

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/barkeep-dev/barkeep/internal/kinds"
	"github.com/barkeep-dev/barkeep/internal/text"
)

// WriteYAML writes the objects as a stream of documents.
func (r *Result) WriteYAML(w io.Writer) error {
	for _, obj := range r.Objects {
		data, err := yamlv2.Marshal(obj.Object)
		if err == nil {
			_, err = fmt.Fprintf(w, "---\n%s", data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteJSON writes the objects as a List.
func (r *Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{"apiVersion": "v1", "kind": "List", "items": append([]*unstructured.Unstructured{}, r.Objects...)})
}

// Report returns the notes, the omissions and a count, for a terminal.
func (r *Result) Report() string {
	var b strings.Builder
	for _, advice := range r.Advice {
		fmt.Fprintln(&b, "note:", text.Line(advice))
	}
	for _, note := range folded(r.Notes) {
		fmt.Fprintln(&b, "note:", text.Line(note))
	}
	for _, omission := range r.Omissions {
		fmt.Fprintln(&b, "left out:", text.Line(omission.String()))
	}
	count := map[string]int{}
	for _, obj := range r.Objects {
		count[obj.GetKind()]++
	}
	outcome := "nothing is left out"
	if len(r.Omissions) > 0 {
		outcome = fmt.Sprintf("%d left out", len(r.Omissions))
	}
	secrets := ""
	if n := count[kinds.Secret]; n > 0 {
		fmt.Fprintf(&b, holdsValues, text.Count(n, "Secret"))
		secrets = fmt.Sprintf(" Secrets: %d,", n)
	}
	if r.Resources > 0 {
		b.WriteString(r.appSummary(count))
	} else {
		fmt.Fprintf(&b, "Bars: %d, ConfigMaps: %d,%s Ingresses: %d; %s.",
			count["Bar"], count[kinds.ConfigMap], secrets, count[kinds.Ingress], outcome)
	}
	if len(r.Grants) > 0 {
		b.WriteString(" Before you apply it, an administrator of the hub runs:")
	}
	for _, command := range r.Grants {
		b.WriteString("\n  " + command)
	}
	return b.String() + "\n"
}

const holdsValues = "warning: the output holds the values of %s: do not commit it. For Git, encrypt it with SOPS, " +
	"or have External Secrets or Sealed Secrets make each Secret on the hub, with its label\n"

// appSummary says what the Bar of a whole application holds. count has the output's objects by kind.
func (r *Result) appSummary(count map[string]int) string {
	var b strings.Builder
	bar := r.Objects[len(r.Objects)-1]
	fmt.Fprintf(&b, "Bar %s holds %s", bar.GetName(), text.Count(r.Resources, "object"))
	if n := count[kinds.ConfigMap]; n > 0 {
		fmt.Fprintf(&b, ", the largest of them compressed in %s", text.Count(n, "ConfigMap"))
	}
	if n := count[kinds.Secret]; n > 0 {
		fmt.Fprintf(&b, ", and brings %s", text.Count(n, "Secret"))
	}
	return b.String() + "."
}

// folded returns a line for each message, with all the objects that it is about.
func folded(notes []Remark) []string {
	var messages []string
	subjects := map[string][]string{}
	for _, note := range notes {
		if subjects[note.Message] == nil {
			messages = append(messages, note.Message)
		}
		subjects[note.Message] = append(subjects[note.Message], note.subject())
	}
	lines := make([]string, len(messages))
	for i, message := range messages {
		lines[i] = strings.Join(subjects[message], ", ") + ": " + message
		if len(subjects[message]) > 1 {
			lines[i] = "each of " + lines[i]
		}
	}
	return lines
}
