package headstart

import (
	"strings"
	"testing"
)

func TestGuessRun(t *testing.T) {
	for line, want := range map[string][2]bool{
		"jail -- true":                 {true, true},
		"jail -q -c true":              {true, true},
		"/bin/jail-bash -lc true":      {true, true},
		"jail --no-namespaces -- true": {true, false},
		"jail -- ls --no-namespaces":   {true, true},
		"jail --backend bwrap -- true": {false, false},
		"jail --help":                  {false, false},
		"jail check -- true":           {false, true},
	} {
		if runs, namespaces := guessRun(strings.Fields(line)); [2]bool{runs, namespaces} != want {
			t.Errorf("%s: runs %v, namespaces %v; want %v", line, runs, namespaces, want)
		}
	}
}
