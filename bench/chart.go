//go:build linux

package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

const (
	chartWidth, rowHeight, chartTop = 980, 26, 58
	axisLeft, axisWidth             = 440, 380
	// The axis is logarithmic, from 2^lowestPower to 2^highestPower.
	lowestPower, highestPower = -2, 6
)

func axisX(ratio float64) float64 {
	power := min(max(math.Log2(ratio), lowestPower), highestPower)
	return axisLeft + axisWidth*(power-lowestPower)/(highestPower-lowestPower)
}

// renderChart draws each ratio as a bar from 1x, with a tick at its target.
func renderChart(figures []figure) string {
	var svg strings.Builder
	bottom := chartTop + rowHeight*len(figures)
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" role="img">
<title>Ratios against their targets</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="22" font-size="15" font-weight="bold">Ratios of one run; a black tick marks each target</text>
`, chartWidth, bottom+12)
	for power := lowestPower; power <= highestPower; power++ {
		ratio := math.Exp2(float64(power))
		fmt.Fprintf(&svg, `<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle" fill="#555">%gx</text>`+"\n",
			axisX(ratio), chartTop, bottom, chartTop-8, ratio)
	}
	for i, f := range figures {
		drawFigure(&svg, f, chartTop+rowHeight*i)
	}
	return svg.String() + "</svg>\n"
}

func drawFigure(svg *strings.Builder, f figure, top int) {
	colour := "#2b7bba"
	if f.missed() {
		colour = "#d9632b"
	}
	from, to := axisX(min(1, f.ratio())), axisX(max(1, f.ratio()))
	fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="end">%s <tspan fill="#666">/ %s</tspan></text>`,
		axisLeft-10, top+17, html.EscapeString(f.name), html.EscapeString(f.against))
	fmt.Fprintf(svg, `<rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/>`, from, top+6, max(to-from, 1), colour)
	if f.target.ratio != 0 {
		fmt.Fprintf(svg, `<path d="M%.1f %dv20" stroke="#000" stroke-width="2"/>`, axisX(f.target.ratio), top+3)
	}
	fmt.Fprintf(svg, `<text x="%d" y="%d"><tspan font-weight="bold">%.2fx</tspan> %s</text>`+"\n", axisLeft+axisWidth+12, top+17, f.ratio(), f.verdict())
}
