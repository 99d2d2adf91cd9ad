//go:build unix

package conformance

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

var update = flag.Bool("update", false, "rewrite the table in docs/backends.md")

const (
	docsPage   = "../../docs/backends.md"
	tableStart = "<!-- table: go test ./integration/conformance -run TestDocs -update -->\n"
	tableEnd   = "<!-- end of table -->\n"
)

func TestDocs(t *testing.T) {
	page, err := os.ReadFile(docsPage)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), tableStart)
	_, after, _ := strings.Cut(rest, tableEnd)
	want := before + tableStart + renderTable() + tableEnd + after
	if *update {
		if err := os.WriteFile(docsPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("%s is out of date; run this test with -update", docsPage)
	}
}

// A heading of the docs stands for one column at each Landlock version.
type heading struct {
	title  string
	column column
}

func renderTable() string {
	headings := []heading{
		{"Landlock with namespaces", column{tier: harness.Namespaces}},
		{"Landlock alone", column{tier: harness.NoNamespaces}},
		{"bubblewrap", column{tier: harness.Bubblewrap}},
		{"Landlock with no supervisor", column{tier: harness.Namespaces, unsupervised: true}},
		{"bubblewrap with no supervisor", column{tier: harness.Bubblewrap, unsupervised: true}},
		{"Seatbelt (not run)", column{tier: harness.Seatbelt}},
	}
	var text strings.Builder
	var notes footnotes
	text.WriteString("\n| Protection | Attempts |")
	for _, h := range headings {
		text.WriteString(" " + h.title + " |")
	}
	text.WriteString("\n|---|--:|" + strings.Repeat("---|", len(headings)) + "\n")
	for _, p := range table() {
		fmt.Fprintf(&text, "| %s | %d |", p.promise, len(p.attempts))
		for _, h := range headings {
			text.WriteString(" " + cell(p, h.column, &notes) + " |")
		}
		text.WriteString("\n")
	}
	text.WriteString("\nGaps:\n\n")
	for i, note := range notes {
		fmt.Fprintf(&text, "%d. %s%s.\n", i+1, strings.ToUpper(note[:1]), note[1:])
	}
	return text.String() + "\n"
}

type footnotes []string

func (f *footnotes) number(note string) int {
	if !slices.Contains(*f, note) {
		*f = append(*f, note)
	}
	return slices.Index(*f, note) + 1
}

func cell(p protection, c column, notes *footnotes) string {
	var gaps []string
	modelled := false
	for _, a := range p.attempts {
		if a.onlyLinux && c.seatbelt() {
			continue
		}
		modelled = modelled || len(a.asks) > 0
		for abi := newestABI; abi > 0; abi-- {
			if c.landlock() {
				c.abi = abi
			}
			if g, ok := a.gapIn(c); ok {
				text := fmt.Sprint("gap ", notes.number(g.what))
				if abi < newestABI {
					text += fmt.Sprintf(" below ABI %d", abi+1)
				}
				gaps = append(gaps, text)
				break
			}
		}
	}
	switch {
	case len(gaps) > 0:
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(gaps))), ", ")
	case !c.seatbelt():
		return "yes"
	case modelled:
		return "in the profile"
	}
	return "unchecked"
}
