//go:build linux

package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	idle        = "/bin/true"
	write       = "echo x > f"
	plainBwrap  = "plain bubblewrap"
	startRounds = 300
)

func measureStart(l *lab) []figure {
	s := l.newSite("empty")
	ms := l.medians(startRounds,
		s.bubblewrapped(idle), s.jailed("--", idle), s.jailed("--allow-domain", "api.test", "--", idle),
		s.jailed("--no-namespaces", "--", idle), s.jailed("--backend", "bwrap", "--", idle),
		s.jailed("-c", write), s.bubblewrapped("bash", "-c", write), s.jailed("version"))
	return []figure{
		timed("jail -- /bin/true", ms[1], plainBwrap, ms[0], atMost(1.25)),
		timed("with an allowlist", ms[2], "no allowlist", ms[1], atMost(1.1)),
		timed("with --no-namespaces", ms[3], "namespaces", ms[1], atMost(1)),
		timed("with --backend bwrap", ms[4], plainBwrap, ms[0], target{}),
		timed("jail -c 'echo x > f'", ms[5], plainBwrap+", /bin/true", ms[0], atMost(1.75)),
		timed("jail -c 'echo x > f'", ms[5], plainBwrap+", same script", ms[6], target{}),
		timed("jail version, which only loads", ms[7], plainBwrap, ms[0], target{}),
	}
}

func measureUnprivileged(l *lab) []figure {
	s := l.newSite("empty")
	l.dropPrivileges()
	ms := l.medians(startRounds, s.bubblewrapped(idle), s.jailed("--", idle), s.jailed("-c", write))
	return []figure{
		timed("jail -- /bin/true, unprivileged", ms[1], plainBwrap, ms[0], atMost(1.25)),
		timed("jail -c 'echo x > f', unprivileged", ms[2], plainBwrap+", /bin/true", ms[0], atMost(1.75)),
	}
}

func measureScale(l *lab) []figure {
	empty, files, rules, entries := l.newSite("empty"), l.newSite("files"), l.newSite("rules"), l.newSite("entries")
	files.fill(files.workspace, 100_000, 0)
	rules.write(filepath.Join(rules.home, ".config/jail/settings.json"), manyRules(1000))
	entries.run(entries.jailed("--", idle))
	entries.check(entries.growLog(1_000_000))
	entries.run(entries.jailed("log", "--verify"))

	var commands []command
	for _, s := range []site{empty, files, rules, entries} {
		commands = append(commands, s.jailed("-c", write))
	}
	ms := l.medians(startRounds, commands...)
	var figures []figure
	for i, load := range []string{"100,000 files", "1,000 rules", "a million log entries"} {
		figures = append(figures, timed("the same with "+load, ms[i+1], "the empty case", ms[0], atMost(1.2)))
	}
	return figures
}

// manyRules returns settings with rules on commands, paths and hosts, in the
// proportions of 7 to 1 to 2.
func manyRules(count int) string {
	list := func(tenths int, format string) string {
		entries := make([]string, count*tenths/10)
		for i := range entries {
			entries[i] = `"` + fmt.Sprintf(format, i) + `"`
		}
		return "[" + strings.Join(entries, ", ") + "]"
	}
	return fmt.Sprintf(`{"permissions": {"allow": %s, "deny": %s}, "sandbox": {"filesystem": {"denyWrite": %s}, "network": {"allowedDomains": %s}}}`,
		list(5, "Bash(tool%d run:*)"), list(2, "Bash(tool%d deploy *)"), list(1, "generated/part%d"), list(2, "host%d.example.test"))
}

// growLog chains entries onto the site's only log, as its format describes.
func (s site) growLog(entries int) error {
	logs, _ := filepath.Glob(filepath.Join(s.home, ".local/state/jail/audit/*/*.jsonl"))
	if len(logs) != 1 {
		return fmt.Errorf("one run left %d logs", len(logs))
	}
	file, err := os.OpenFile(logs[0], os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var tip struct {
		Seq             int
		Timestamp, Hash string
	}
	for decoder := json.NewDecoder(file); decoder.More() && err == nil; {
		err = decoder.Decode(&tip)
	}
	out := bufio.NewWriter(file)
	for range entries {
		tip.Seq++
		line := fmt.Sprintf(`{"seq":%d,"timestamp":%q,"agent_id":"system","action":"Filler","decision":"allow","detail":{},"previous_hash":%q`,
			tip.Seq, tip.Timestamp, tip.Hash)
		tip.Hash = fmt.Sprintf("%x", sha256.Sum256([]byte(line)))
		fmt.Fprintf(out, "%s,\"hash\":%q}\n", line, tip.Hash)
	}
	return errors.Join(err, out.Flush())
}
