//go:build linux

package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{4, 1, 100, 2}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}

func TestTableSaysWhereATargetIsMissed(t *testing.T) {
	table := renderTable([]figure{
		timed("a", 13, "b", 10, atMost(1.25)), timed("c", 12, "d", 10, atMost(1.25)),
		timed("e", 40, "f", 10, atLeast(5)), timed("g", 40, "h", 10, target{}),
	})
	want := `| a | 13.0 ms | b | 10.0 ms | 1.30x | ≤ 1.25x: missed |
| c | 12.0 ms | d | 10.0 ms | 1.20x | ≤ 1.25x: met |
| e | 40.0 ms | f | 10.0 ms | 4.00x | ≥ 5x: missed |
| g | 40.0 ms | h | 10.0 ms | 4.00x |  |
`
	if !strings.HasSuffix(table, want) {
		t.Errorf("got\n%swant\n%s", table, want)
	}
}

func TestChartKeepsNamesAsText(t *testing.T) {
	const name = "jail -c 'echo <x> & y'"
	var chart struct {
		Texts []string `xml:"text"`
	}
	err := xml.Unmarshal([]byte(renderChart([]figure{timed(name, 2, "b", 1, atMost(3))})), &chart)
	if err != nil || !slices.Contains(chart.Texts, name+" ") {
		t.Errorf("got %q, %v; want the name %q", chart.Texts, err, name)
	}
}

func TestAnUnknownRowIsRefused(t *testing.T) {
	if _, err := choose([]string{"stark"}); err == nil || !strings.Contains(err.Error(), "start") {
		t.Errorf("got %v, want an error that lists the rows", err)
	}
}
