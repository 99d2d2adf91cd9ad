package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/injection"
)

func newScanCommand() *cobra.Command {
	var scan scanRun
	cmd := &cobra.Command{
		Use:   "scan [--json] [FILE...]",
		Short: "Look for prompt injection in text",
		Long: `Look for prompt injection in files, in folders, or in standard input.

It prints a line for each suspect passage. The exit status is 0 if there is
none, and 1 otherwise. This is a heuristic: clean does not mean safe.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			scan.cmd = cmd
			return scan.run(paths)
		},
	}
	cmd.Flags().BoolVar(&scan.json, "json", false, "print one JSON object for each passage")
	return cmd
}

type scanRun struct {
	cmd             *cobra.Command
	json            bool
	flagged, failed bool
}

func (s *scanRun) run(paths []string) error {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		s.complain(s.scanArgument(path))
	}
	switch {
	case s.failed:
		return exitStatus(statusFailure)
	case s.flagged:
		return exitStatus(1)
	}
	return nil
}

// complain lets one unreadable file fail the scan without ending it.
func (s *scanRun) complain(err error) {
	if err != nil {
		s.failed = true
		display.Printf(s.cmd.ErrOrStderr(), "%s", display.Escape(err.Error()))
	}
}

func (s *scanRun) scanArgument(path string) error {
	if info, err := os.Stat(path); path != "-" && err == nil && info.IsDir() {
		// The separator makes the walk follow a link that was named.
		return filepath.WalkDir(path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				_, err = s.scanFile(path)
			}
			s.complain(err)
			return nil
		})
	}
	binary, err := s.scanFile(path)
	if binary {
		display.Printf(s.cmd.ErrOrStderr(), "%s is binary, and was not scanned", display.Escape(path))
	}
	return err
}

func (s *scanRun) scanFile(path string) (binary bool, err error) {
	in := s.cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return false, err
		}
		defer file.Close()
		in = file
	}
	var printErr error
	binary, err = injection.ScanReader(decodeUTF16(in), func(finding injection.Finding) {
		s.flagged = true
		if printErr == nil {
			printErr = s.print(path, finding)
		}
	})
	return binary, errors.Join(err, printErr)
}

// decodeUTF16 converts text that starts with a UTF-16 byte order mark, as
// Windows tools save it, and leaves all else alone.
func decodeUTF16(in io.Reader) io.Reader {
	buffered := bufio.NewReader(in)
	if mark, _ := buffered.Peek(2); string(mark) != "\xff\xfe" && string(mark) != "\xfe\xff" {
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

func (s *scanRun) print(path string, finding injection.Finding) error {
	out := s.cmd.OutOrStdout()
	finding.Excerpt = display.Escape(finding.Excerpt)
	if s.json {
		return json.NewEncoder(out).Encode(struct {
			File string `json:"file"`
			injection.Finding
		}{path, finding})
	}
	rule := finding.Rule
	if finding.Encoding != "" {
		rule += ", in " + finding.Encoding
	}
	_, err := fmt.Fprintf(out, "%s:%d: %s (%s): %s\n", display.Escape(path), finding.Line, finding.Category, rule, finding.Excerpt)
	return err
}
