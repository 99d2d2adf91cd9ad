package proctree

import "testing"

// A process chooses its own name, and must not pass for another's child by it.
func FuzzStat(f *testing.F) {
	f.Add("a) T 1 1 1 0 (b")
	f.Fuzz(func(t *testing.T, name string) {
		want := Entry{PID: 9, Name: name, Parent: 5, Group: 6, Session: 7, Terminal: 8}
		if got, ok := parseStat(9, []byte("9 ("+name+") S 5 6 7 8 -1 0\n")); !ok || got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		_, _ = parseStat(9, []byte(name))
	})
}
