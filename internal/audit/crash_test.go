//go:build unix

package audit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The test binary becomes an appender when this variable names a data directory.
const appenderVariable = "JAIL_TEST_APPEND_IN"

func TestMain(m *testing.M) {
	if dataDir := os.Getenv(appenderVariable); dataDir != "" {
		if err := runAppender(dataDir, os.Args[1], os.Args[2], os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// runAppender starts when its input closes, and prints each append that has returned.
func runAppender(dataDir, session, name, behaviour string) error {
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	if behaviour == "fill the disk" {
		signal.Ignore(syscall.SIGXFSZ)
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 20_000, Max: 20_000}); err != nil {
			return err
		}
	}
	log, err := Open(dataDir, "project", session)
	for n := 0; err == nil && (behaviour != "finish" || n < 3); n++ {
		id := fmt.Sprint(name, ".", n)
		// An entry of several pages can be torn by a kill.
		padding := strings.Repeat(" ", n%4*3000)
		if err = log.Append(testAgent, "shell_run", "allow", Detail{String("id", id), String("padding", padding)}); err == nil {
			fmt.Println(id)
		}
	}
	return err
}

func (s store) appender(session string, number int, behaviour string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], session, fmt.Sprint(number), behaviour)
	cmd.Env = append(os.Environ(), appenderVariable+"="+s.dataDir)
	return cmd
}

func (s store) wantLoggedOnce(ids []string) {
	s.t.Helper()
	logged := map[string]int{}
	for _, entry := range readAll(s.t, &Reader{Logs: s.Logs}) {
		var detail struct{ ID string }
		must(s.t, json.Unmarshal(entry.Detail, &detail))
		logged[detail.ID]++
	}
	for _, id := range ids {
		if logged[id] != 1 {
			s.t.Fatalf("the finished append %s is in the log %d times", id, logged[id])
		}
	}
}

// runAtOnce starts an appender for each session named, and releases them together.
func (s store) runAtOnce(sessions []string) {
	gate, release, err := os.Pipe()
	must(s.t, err)
	defer gate.Close()
	outputs := make([]strings.Builder, len(sessions))
	var running []*exec.Cmd
	for i, session := range sessions {
		cmd := s.appender(session, i, "finish")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = gate, &outputs[i], os.Stderr
		must(s.t, cmd.Start())
		running = append(running, cmd)
	}
	must(s.t, release.Close())
	var ids []string
	for i, cmd := range running {
		must(s.t, cmd.Wait())
		ids = append(ids, strings.Fields(outputs[i].String())...)
	}
	s.wantLoggedOnce(ids)
}

func TestTwoHundredProcessesShareOneChain(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.runAtOnce(strings.Fields(strings.Repeat("shared ", 200)))
	wantIntact(t, s.verify(s.Path("shared")), 1+200*3)
}

func TestSessionsStartedAtOnceFormOneLine(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.runAtOnce(strings.Split("abcdefghijklmnopqrst", ""))
	s.verifyAll()
	predecessors := map[string]bool{}
	for _, link := range readAll(t, &Reader{Logs: s.Logs, Filter: Filter{Action: "SessionLinked"}}) {
		predecessors[previousSession(link)] = true
	}
	if len(predecessors) != 20 {
		t.Errorf("20 sessions name only %d predecessors", len(predecessors))
	}
}

// killAfter returns the appends that had finished by then.
func killAfter(cmd *exec.Cmd, delay time.Duration) ([]string, error) {
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var ids []string
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if ids = append(ids, lines.Text()); len(ids) == 1 {
			time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		return nil, fmt.Errorf("an appender ended by itself: %w", err)
	}
	return ids, nil
}

func TestFiveHundredKillsLoseNoFinishedAppend(t *testing.T) {
	t.Parallel()
	const killers, kills = 4, 500
	s := newStore(t)
	var finished [killers][]string
	var group sync.WaitGroup
	for killer := range killers {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(killer)))
			for n := killer; n < kills; n += killers {
				ids, err := killAfter(s.appender("s", n, "go on"), time.Duration(random.IntN(300))*time.Microsecond)
				if err != nil {
					t.Error(err)
					return
				}
				finished[killer] = append(finished[killer], ids...)
			}
		})
	}
	group.Wait()
	s.verifyAll()
	s.wantLoggedOnce(slices.Concat(finished[:]...))
}

func TestAWriteThatDoesNotFitLeavesTheLogAsItWas(t *testing.T) {
	s := newStore(t)
	var complaint strings.Builder
	cmd := s.appender("s", 0, "fill the disk")
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err == nil || !strings.Contains(complaint.String(), "file too large") {
		t.Fatalf("got %v, %q", err, &complaint)
	}
	wantIntact(t, s.verify(s.Path("s")), int64(1+len(strings.Fields(string(out)))))
}
