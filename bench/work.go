//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// compare times real work outside and inside, with jail's start taken off.
func (s site) compare(name string, rounds int, limit float64, prepare func(), argv ...string) []figure {
	outside, inside := s.plain(argv...), s.jailed(append([]string{"--"}, argv...)...)
	outside.prepare, inside.prepare = prepare, prepare
	ms := s.medians(rounds, outside, inside, s.plain(idle), s.jailed("--", idle))
	return []figure{timed(name+", start-up aside", ms[1]-(ms[3]-ms[2]), "outside", ms[0], atMost(limit))}
}

// measureGoBuild edits the package that 20 others import, with a warm cache.
func measureGoBuild(l *lab) []figure {
	s := l.newSite("go")
	s.write(s.path("go.mod"), "module bench\n\ngo 1.21\n")
	var imports strings.Builder
	for i := range 20 {
		fmt.Fprintf(&imports, "import _ \"bench/p%d\"\n", i)
		s.write(s.path(fmt.Sprintf("p%d/p.go", i)), "package p\nimport (\"fmt\"; \"bench/base\")\nvar V = fmt.Sprint(base.Edit)\n")
	}
	s.write(s.path("main.go"), "package main\n"+imports.String()+"func main() {}\n")
	edits := 0
	edit := func() {
		edits++
		s.write(s.path("base/base.go"), fmt.Sprintln("package base; const Edit =", edits))
	}
	return s.compare("go build", 21, 1.05, edit, "go", "build", "-buildvcs=false", "-o", "app", ".")
}

func measureGitStatus(l *lab) []figure {
	s := l.newSite("git")
	s.fill(s.workspace, 20_000, 100)
	s.run(s.plain("git", "add", "-A"))
	s.run(s.plain("git", "commit", "-qm", "Add files"))
	return s.compare("git status, 20,000 files", 100, 1.05, nil, "git", "status", "--short")
}

// measureNpmInstall installs from tarballs, so that no registry's speed counts.
func measureNpmInstall(l *lab) []figure {
	s := l.newSite("npm")
	source := filepath.Join(s.root, "package")
	s.fill(source, 40, 4000)
	var dependencies []string
	for i := range 50 {
		name := fmt.Sprint("p", i)
		s.write(filepath.Join(source, "package.json"), fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name))
		s.run(s.plain("tar", "-czf", name+".tgz", "-C", s.root, "package"))
		dependencies = append(dependencies, fmt.Sprintf(`"%s": "file:%[1]s.tgz"`, name))
	}
	s.write(s.path("package.json"), `{"dependencies": {`+strings.Join(dependencies, ", ")+"}}")
	return s.compare("npm install, 2,000 files", 11, 1.1, s.remover("node_modules"),
		"npm", "install", "--offline", "--no-audit", "--no-fund", "--no-update-notifier")
}

func measureUnpack(l *lab) []figure {
	s := l.newSite("unpack")
	s.fill(s.path("tree"), 10_000, 1000)
	s.run(s.plain("tar", "-cf", "tree.tar", "tree"))
	return s.compare("unpacking 10,000 files", 9, 1.5, s.remover("tree"), "tar", "--no-same-owner", "--no-same-permissions", "-xf", "tree.tar")
}

func (s site) remover(name string) func() { return func() { s.check(os.RemoveAll(s.path(name))) } }
