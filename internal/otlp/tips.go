package otlp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jail-sandbox/jail/internal/audit"
)

// maxTipsLine leaves room for a collector that merges many requests into one.
const maxTipsLine = 64 << 20

// tipsLine is either a tip, or an OTLP request with tips among its records.
type tipsLine struct {
	audit.Tip
	ResourceLogs []struct {
		ScopeLogs []struct {
			LogRecords []struct {
				EventName string
				Body      struct{ StringValue string }
			}
		}
	}
}

// ReadTips reads lines that are tips, or OTLP requests in JSON, which is what a
// collector's file exporter writes. Blank lines and comments are passed over.
// If the tips are of several machines, it returns only those of host.
func ReadTips(in io.Reader, host string) ([]audit.Tip, error) {
	var tips []audit.Tip
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxTipsLine)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\xef\xbb\xbf")))
		if len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("//")) {
			continue
		}
		found, err := parseTips(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		tips = append(tips, found...)
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("a line is longer than the limit of %d MiB", maxTipsLine>>20)
	} else if err != nil {
		return nil, err
	}
	if len(tips) == 0 {
		return nil, errors.New("it holds no tips; make some with 'jail log tips'")
	}
	if slices.ContainsFunc(tips, func(t audit.Tip) bool { return t.Host != tips[0].Host }) {
		tips = slices.DeleteFunc(tips, func(t audit.Tip) bool { return t.Host != host && t.Host != "" })
	}
	if len(tips) == 0 {
		return nil, fmt.Errorf("it holds the tips of several machines, and none of %q; keep only the lines of the one to check", host)
	}
	return tips, nil
}

func parseTips(line []byte) (tips []audit.Tip, err error) {
	noTip := audit.Tip{Seq: -1} // so that a missing seq is not taken for 0
	parsed := tipsLine{Tip: noTip}
	if err := json.Unmarshal(line, &parsed); err != nil {
		return nil, fmt.Errorf("it is neither a tip nor an OTLP request, in JSON on one line: %w", err)
	}
	if parsed.ResourceLogs == nil {
		return []audit.Tip{parsed.Tip}, parsed.Check()
	}
	for _, resource := range parsed.ResourceLogs {
		for _, scope := range resource.ScopeLogs {
			for _, record := range scope.LogRecords {
				if record.EventName != tipEvent {
					continue
				}
				tip := noTip
				if err := json.Unmarshal([]byte(record.Body.StringValue), &tip); err != nil {
					return nil, fmt.Errorf("a tip's body is malformed: %w", err)
				}
				if err := tip.Check(); err != nil {
					return nil, err
				}
				tips = append(tips, tip)
			}
		}
	}
	return tips, nil
}
