package audit

import (
	"fmt"
	"testing"
)

// BenchmarkAppend is what a run pays: it opens the log, appends and closes it.
func BenchmarkAppend(b *testing.B) {
	for _, entries := range []int{10, 1_000_000} {
		s := newStore(b)
		s.add("s", entries)
		b.Run(fmt.Sprint("entries=", entries), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s.add("s", 1)
			}
		})
	}
}

func BenchmarkVerifyAMillion(b *testing.B) {
	s := newStore(b)
	path := s.add("s", 999_999)
	b.ReportAllocs()
	for b.Loop() {
		wantIntact(b, s.verify(path), 1_000_000)
	}
}
