package checks

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestParseSources(t *testing.T) {
	g := NewWithT(t)
	sources, err := ParseSources(" a=http://a.example:9090 ,, b=https://b.example/prom tenantLabel=namespace\nc=http://c.example\n")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(sources.byName).To(Equal(map[string]source{
		"a": {name: "a", address: "http://a.example:9090"},
		"b": {name: "b", address: "https://b.example/prom", tenantLabel: "namespace"},
		"c": {name: "c", address: "http://c.example"},
	}))
	_, err = sources.find("d")
	g.Expect(err).To(MatchError(And(ContainSubstring("no metric source d: use a, b, c"), Not(ContainSubstring("example")))))

	sources, err = ParseSources("")
	g.Expect(err).NotTo(HaveOccurred())
	_, err = sources.find("a")
	g.Expect(err).To(MatchError(ContainSubstring("add one to the agent variable METRIC_SOURCES")))
}

func TestAMistakenSourceIsLeftOutAndTheOthersStay(t *testing.T) {
	for entry, want := range map[string]string{
		"a":                                       "write it like",
		"http://a.example":                        "write it like",
		"A=http://a.example":                      "write it like",
		"a=a.example:9090":                        "write it like",
		"a=ftp://a.example":                       "write it like",
		"a=http://":                               "write it like",
		"a=http://me:hunter2@a.example":           "a user or a password",
		"a=http://a.example b=http://b.example":   "put a comma",
		"a=http://a.example tenantlabel=ns":       "tenantLabel=namespace",
		"a=http://a.example tenantLabel=":         "tenantLabel=namespace",
		"a=http://a.example tenantLabel=a-b":      "tenantLabel=namespace",
		"a=http://a.example,a=http://b.example":   "the name a is taken",
		"a=http://a.example,tenantLabel=ns":       "without a comma",
		"a=http://a.example\n  tenantLabel=ns":    "without a comma",
		"a=http://a.example, tenantlabel=ns":      "without a comma",
		"a=http://a.example x,a=http://b.example": "put a comma",
	} {
		g := NewWithT(t)
		sources, err := ParseSources("good=http://good.example," + entry)
		g.Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))), entry)
		g.Expect(sources.byName).To(And(HaveLen(1), HaveKey("good")), entry)
		_, err = sources.find("a")
		g.Expect(err).To(MatchError(ContainSubstring("has a mistake")), entry)
	}
}
