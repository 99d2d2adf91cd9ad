package argv

import (
	"fmt"
	"strings"
	"testing"
)

func TestOptionsAreReadAsGetoptReadsThem(t *testing.T) {
	grammar := Grammar{Valued: "-o --output --login-class", Optional: "-i", Flags: "--login"}
	for line, want := range map[string]string{
		"-ab x":              "-a= -b= | [x]",
		"-aofile x":          "-a= -o=file | [x]",
		"x -o -a y":          "-o=-a | [x y]",
		"--out file --a=b x": "--out=file --a=b | [x]",
		"-i x -i.bak":        "-i= -i=.bak | [x]",
		"--login x":          "--login= | [x]",
		"- -- -a":            "| [- -a]",
		"-o":                 "-o= | []",
	} {
		p, got := grammar.Parse(Literals(strings.Fields(line))), ""
		for _, option := range p.Options {
			got += option.Name + "=" + option.Value.Text + " "
		}
		if got += fmt.Sprint("| ", p.Operands); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}
