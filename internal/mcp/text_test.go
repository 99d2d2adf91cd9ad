package mcp

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestExcerptKeepsBothEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, halfExcerpt, maxText - 1, maxText, maxText + 1, 3 * maxText, 10*maxText + 7} {
		stream := make([]byte, size)
		for i := range stream {
			stream[i] = byte('a' + random.IntN(26))
		}
		var e excerpt
		for rest := stream; len(rest) > 0; {
			n, _ := e.Write(rest[:min(len(rest), 1+random.IntN(2*maxText))])
			rest = rest[n:]
		}
		want := string(stream)
		if size > maxText {
			want = fmt.Sprintf("%s\n[jail: %d bytes left out]\n%s", stream[:halfExcerpt], size-maxText, stream[size-halfExcerpt:])
		}
		if got := e.String(); got != want {
			t.Errorf("of %d bytes, got %d, want %d", size, len(got), len(want))
		}
		if len(e.tail) > maxText {
			t.Errorf("of %d bytes, %d are held", size, len(e.tail))
		}
	}
}

func TestWholeRunes(t *testing.T) {
	const text = "aé€😀"
	for cut := range len(text) + 1 {
		if got, want := string(wholeRunes([]byte(text[:cut]))), strings.ToValidUTF8(text[:cut], ""); got != want {
			t.Errorf("cut at %d: got %q, want %q", cut, got, want)
		}
	}
}
