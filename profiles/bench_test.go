package profiles

import (
	"fmt"
	"testing"
)

// manyRules gives n rules: commands, hosts, paths and globs in turn.
func manyRules(n int) Settings {
	var s Settings
	for i := range n / 5 {
		s.Permissions.Allow = append(s.Permissions.Allow, fmt.Sprintf("Bash(tool%d run *)", i))
		s.Permissions.Deny = append(s.Permissions.Deny, fmt.Sprintf("Bash(tool%d push *)", i), fmt.Sprintf("Read(**/*.secret%d)", i))
		s.Sandbox.Network.AllowedDomains = append(s.Sandbox.Network.AllowedDomains, fmt.Sprintf("host%d.example.com", i))
		s.Sandbox.Filesystem.DenyWrite = append(s.Sandbox.Filesystem.DenyWrite, fmt.Sprintf("generated/file%d", i))
	}
	return s
}

func eachRuleCount(b *testing.B, run func(*testing.B, *world)) {
	for _, rules := range []int{0, 1000} {
		b.Run(fmt.Sprintf("rules=%d", rules), func(b *testing.B) {
			w := newWorld(b)
			w.mkdir("home/.ssh", "home/.cache", "home/.local/state", "home/.config")
			if rules > 0 {
				w.writeSettings(userAt, manyRules(rules))
			}
			b.ReportAllocs()
			run(b, w)
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	eachRuleCount(b, func(b *testing.B, w *world) {
		for b.Loop() {
			w.load()
		}
	})
}

func BenchmarkFiles(b *testing.B) {
	eachRuleCount(b, func(b *testing.B, w *world) {
		for p := w.load(); b.Loop(); {
			p.listFiles()
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	eachRuleCount(b, func(b *testing.B, w *world) {
		for p, path := w.load(), w.path("work/node_modules/left-pad/lib/index.js"); b.Loop(); {
			p.Write(path)
		}
	})
}
