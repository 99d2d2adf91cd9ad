// Command guard measures the guard on files of shell commands, which it never
// runs: how many it parses, how many would ask, and how long a verdict takes.
//
//	go run ./bench/guard [-v] [-mode MODE] FILE...
//
// A file holds one command a line, as a JSON string if its name ends in .jsonl.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

func main() {
	verbose := flag.Bool("v", false, "print each command that is not allowed")
	mode := flag.String("mode", "default", "the mode to judge in")
	flag.Parse()
	if err := run(flag.Args(), profiles.Mode(*mode), *verbose); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(files []string, mode profiles.Mode, verbose bool) error {
	if len(files) == 0 {
		return errors.New("usage: go run ./bench/guard [-v] [-mode MODE] FILE")
	}
	home, err := os.MkdirTemp("", "guard")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	checker, err := newChecker(home, mode)
	if err != nil {
		return err
	}
	table := "| file | commands | valid bash | parsed | ask | deny | median | 99th percentile |\n|---|---|---|---|---|---|---|---|\n"
	for _, file := range files {
		scripts, err := readScripts(file)
		if err != nil {
			return err
		}
		table += fmt.Sprintf("| %s | %s |\n", filepath.Base(file), measure(checker, scripts, verbose))
	}
	fmt.Print(table)
	return nil
}

func newChecker(home string, mode profiles.Mode) (*gate.Checker, error) {
	workspace := filepath.Join(home, "project")
	if err := os.MkdirAll(filepath.Join(workspace, ".git"), 0o700); err != nil {
		return nil, err
	}
	options := profiles.Options{Dir: workspace, Environ: []string{"HOME=" + home}}
	options.Flags.Permissions.DefaultMode = mode
	policy, err := profiles.Load(options)
	if err != nil {
		return nil, err
	}
	return gate.NewChecker(gate.Config{Policy: policy})
}

func readScripts(file string) ([]string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	scripts := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	if strings.HasSuffix(file, ".jsonl") {
		for i, line := range scripts {
			if err := json.Unmarshal([]byte(line), &scripts[i]); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
			}
		}
	}
	return scripts, nil
}

func measure(checker *gate.Checker, scripts []string, verbose bool) string {
	var valid, parsed int
	verdicts := map[verdict.Verdict]int{}
	times := make([]time.Duration, len(scripts))
	results := make([]verdict.Result, len(scripts))
	for i, script := range scripts {
		start := time.Now()
		results[i] = checker.Check(gate.Action{Tool: gate.ShellRun, Script: script})
		times[i] = time.Since(start)
	}
	for i, result := range results {
		if !bashAccepts(scripts[i]) {
			continue
		}
		valid++
		if result.Verdict != verdict.Deny || result.Reasons[0].Rule != "syntax" {
			parsed++
			verdicts[result.Verdict]++
		}
		if verbose && result.Verdict != verdict.Allow {
			fmt.Printf("%s [%s] %.200s\n", result.Verdict, result.Reasons[0].Rule, display.Escape(scripts[i]))
		}
	}
	slices.Sort(times)
	share := func(count int) string { return fmt.Sprintf("%d (%.2f%%)", count, 100*float64(count)/float64(valid)) }
	return fmt.Sprintf("%d | %d | %s | %s | %s | %v | %v", len(scripts), valid, share(parsed),
		share(verdicts[verdict.Ask]), share(verdicts[verdict.Deny]), times[len(times)/2], times[len(times)*99/100])
}

// bashAccepts has bash parse a script, which -n keeps it from running.
func bashAccepts(script string) bool {
	cmd := exec.Command("bash", "-n")
	cmd.Stdin, cmd.Env = strings.NewReader(script), []string{}
	return cmd.Run() == nil
}
