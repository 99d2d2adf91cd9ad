package otlp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jail-sandbox/jail/internal/audit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig is one session's log and a stand-in for a collector.
type rig struct {
	*Export
	log *audit.Log
	// refuse answers a request in the collector's place, if it returns true.
	refuse   func(w http.ResponseWriter, body []byte) bool
	accepted bytes.Buffer
	warnings []error
}

func newRig(t *testing.T, entries int) *rig {
	dataDir := t.TempDir()
	log, err := audit.Open(dataDir, "project", "s")
	must(t, err)
	t.Cleanup(func() { must(t, log.Close()) })
	collector, err := NewCollector("http://collector.test", func(string) string { return "" })
	must(t, err)
	r := &rig{log: log}
	collector.client.Transport = r
	r.Export = &Export{
		Collector: collector,
		Projects:  func() ([]audit.Project, error) { return audit.Projects(dataDir) },
		Warn:      func(err error) { r.warnings = append(r.warnings, err) },
	}
	r.add(t, entries)
	return r
}

func (r *rig) add(t *testing.T, entries int) {
	for range entries {
		must(t, r.log.Append("did:jail:a:s", "shell_run", "allow", audit.Detail{audit.String("command", "a <b> & é")}))
	}
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	response := httptest.NewRecorder()
	if r.refuse == nil || !r.refuse(response, body) {
		r.accepted.Write(append(body, '\n'))
	}
	return response.Result(), errors.Join(err, request.Context().Err())
}

// wantWholeLog checks that the bodies of the entries received are the log, byte for byte.
func (r *rig) wantWholeLog(t *testing.T) {
	t.Helper()
	var got strings.Builder
	for line := range bytes.Lines(r.accepted.Bytes()) {
		var request logsRequest
		must(t, json.Unmarshal(line, &request))
		for _, record := range request.ResourceLogs[0].ScopeLogs[0].LogRecords {
			if record.EventName != tipEvent {
				got.WriteString(*record.Body.String + "\n")
			}
		}
	}
	want, err := os.ReadFile(r.log.Path())
	must(t, err)
	if got.String() != string(want) {
		t.Fatalf("the collector has %d lines, and the log %d", strings.Count(got.String(), "\n"), bytes.Count(want, []byte("\n")))
	}
}

func TestExportResumesAfterEachKindOfFailure(t *testing.T) {
	for name, answer := range map[string]struct {
		status     int
		body, want string
	}{
		"outage":          {503, "", "503"},
		"bad token":       {401, "who are you", "who are you"},
		"redirect":        {307, "", "307"},
		"a web page":      {200, "<html>", "not OTLP"},
		"partial success": {200, `{"partialSuccess":{"rejectedLogRecords":"2","errorMessage":"too old"}}`, "too old"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 600)
			r.refuse = func(w http.ResponseWriter, _ []byte) bool {
				if r.accepted.Len() == 0 {
					return false
				}
				w.Header().Set("Location", "http://elsewhere.test")
				w.WriteHeader(answer.status)
				_, _ = io.WriteString(w, answer.body)
				return true
			}
			if err := r.Once(t.Context()); err == nil || !strings.Contains(err.Error(), answer.want) || r.Sent != 512 {
				t.Fatalf("got %v after %d entries", err, r.Sent)
			}
			r.refuse = nil
			must(t, r.Once(t.Context()))
			must(t, r.Once(t.Context()))
			r.wantWholeLog(t)
		})
	}
}

func TestABatchThatIsTooLargeIsSplit(t *testing.T) {
	r := newRig(t, 40)
	r.refuse = func(w http.ResponseWriter, body []byte) bool {
		if len(body) > 8000 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
		return len(body) > 8000
	}
	must(t, r.Once(t.Context()))
	r.wantWholeLog(t)
}

func TestFollowWaitsOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 3)
		back, tries := time.Now().Add(time.Hour), 0
		r.refuse = func(w http.ResponseWriter, _ []byte) bool {
			if tries++; time.Now().After(back) {
				return false
			}
			r.add(t, 1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		ctx, cancel := context.WithDeadline(t.Context(), back.Add(2*longestPause))
		defer cancel()
		must(t, r.Follow(ctx))
		r.wantWholeLog(t)
		if len(r.warnings) != 1 || tries > 130 {
			t.Errorf("got %d tries in an hour, and the warnings %v", tries, r.warnings)
		}
	})
}

func TestExportedTipsShowTruncation(t *testing.T) {
	r := newRig(t, 3)
	whole, err := os.ReadFile(r.log.Path())
	must(t, err)
	r.add(t, 2)
	must(t, r.Once(t.Context()))
	tips, err := ReadTips(bytes.NewReader(r.accepted.Bytes()), "")
	must(t, err)

	must(t, os.WriteFile(r.log.Path(), whole, 0o600))
	if report, err := audit.VerifyAgainst("", r.log.Path(), tips); err != nil || report.Fault == nil || !strings.Contains(report.Fault.Problem, "truncated") {
		t.Errorf("got %+v, %v", report, err)
	}
	must(t, r.Once(t.Context()))
	if len(r.warnings) != 1 || !errors.Is(r.warnings[0], audit.ErrRewritten) {
		t.Errorf("got the warnings %v", r.warnings)
	}
}

func TestADamagedLineIsExportedToo(t *testing.T) {
	r := newRig(t, 1)
	content, err := os.ReadFile(r.log.Path())
	must(t, err)
	must(t, os.WriteFile(r.log.Path(), append(content, "junk\n"...), 0o600))
	r.add(t, 1)
	must(t, r.Once(t.Context()))
	r.wantWholeLog(t)
	if !strings.Contains(r.accepted.String(), damagedEvent) {
		t.Errorf("no record is marked %s", damagedEvent)
	}
}

func TestTheCollectorComesFromTheStandardVariables(t *testing.T) {
	env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": "https://me:secret@c.test/base/?key=secret", "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20secret, x=1"}
	getenv := func(name string) string { return env[name] }
	collector, err := NewCollector("", getenv)
	must(t, err)
	if collector.String() != "https://c.test/base/v1/logs" || collector.header.Get("Authorization") != "Bearer secret" {
		t.Errorf("got %s with %v", collector, collector.header)
	}
	if _, err := NewCollector("c.test:4318", getenv); err == nil || !strings.Contains(err.Error(), "as a URL") {
		t.Errorf("with no scheme: got %v", err)
	}
	env["OTEL_EXPORTER_OTLP_HEADERS"] = "secret"
	if _, err := NewCollector("", getenv); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("with a malformed header: got %v", err)
	}
}

func TestFollowSendsTheRestWhenItIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 3)
		ctx, stop := context.WithCancel(t.Context())
		r.refuse = func(http.ResponseWriter, []byte) bool {
			if r.Sent == 0 {
				stop() // with a request in flight, which is not to be sent twice
				r.add(t, 2)
			}
			return false
		}
		must(t, r.Follow(ctx))
		r.wantWholeLog(t)
	})
}
