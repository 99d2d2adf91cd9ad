package dropin

import (
	"slices"
	"strings"
	"testing"
)

func FuzzArguments(f *testing.F) {
	f.Add("--rcfile x -login -eo pipefail +O extglob -c -- ls a")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		v, err := parseArguments(args)
		if err != nil {
			return
		}
		between := args[len(v.options) : len(args)-len(v.operands)]
		if !slices.Equal(slices.Concat(v.options, between, v.operands), args) || !slices.Contains([]string{"", "-", "--"}, strings.Join(between, " ")) {
			t.Errorf("%q became %q and %q", args, v.options, v.operands)
		}
	})
}
