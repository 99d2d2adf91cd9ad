package approval

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	roleVariable   = "APPROVAL_TEST_ROLE"
	sharerVariable = "APPROVAL_TEST_SHARER"
)

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) == "" {
		os.Exit(m.Run())
	}
	askAsChild()
}

// askAsChild asks one question on its terminal, beside a shell script that
// stands in for a hostile command.
func askAsChild() {
	padding := strings.Repeat("-", maxShownRunes)
	request := Request{Subject: padding + "middle" + padding, Parts: []Part{{"example.test:443", "unlisted"}}, Widest: Always}
	var sharer *exec.Cmd
	ready, signal, _ := os.Pipe()
	if script := os.Getenv(sharerVariable); script != "" {
		sharer = exec.Command("sh", "-c", script)
		sharer.Stdin, sharer.Stdout, sharer.ExtraFiles = os.Stdin, os.Stdout, []*os.File{signal}
		if err := sharer.Start(); err != nil {
			panic(err)
		}
		Share(func() []int { return []int{sharer.Process.Pid} })
		fmt.Printf("sharer=%d;", sharer.Process.Pid)
		_, _ = ready.Read(make([]byte, 1))
	}
	before, _ := unix.IoctlGetTermios(0, getTermios)
	answer, err := Deny, ErrNobody
	if terminal, ok := Terminal(); ok {
		answer, err = terminal.Approve(context.Background(), request)
	}
	after, _ := unix.IoctlGetTermios(0, getTermios)
	fmt.Printf("answer=%v error=%v restored=%v;\n", answer, err, before != nil && *before == *after)
	if sharer != nil {
		_ = sharer.Wait()
	}
}

// A screen is the person's side of a terminal.
type screen struct {
	*testing.T
	terminal *os.File
	mu       sync.Mutex
	unread   string
}

func startAsker(t *testing.T, sharer, typedAhead string) *screen {
	t.Helper()
	terminal, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	s := &screen{T: t, terminal: terminal}
	go func() { _, _ = io.Copy(s, terminal) }()
	if typedAhead != "" {
		s.press(typedAhead)
		s.await(`\n`)
	}
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"=ask", sharerVariable+"="+sharer)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = device, device, device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		terminal.Close()
	})
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread += string(p)
	return len(p), nil
}

func (s *screen) press(keys string) {
	if _, err := s.terminal.WriteString(keys); err != nil {
		s.Fatal(err)
	}
}

// await reads up to a match, and gives its last group.
func (s *screen) await(pattern string) string {
	s.Helper()
	re := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		text := s.unread
		at := re.FindStringSubmatchIndex(text)
		if at != nil {
			s.unread = text[at[1]:]
		}
		s.mu.Unlock()
		if at != nil {
			return text[at[len(at)-2]:at[len(at)-1]]
		}
		if time.Now().After(deadline) {
			s.Fatalf("no %q in %q", pattern, text)
		}
	}
}

func (s *screen) awaitCode() string { s.Helper(); return s.await(`allow\? \[(\d{4})\].*deny: `) }

func (s *screen) wantOutcome(want string) {
	s.Helper()
	if got := s.await(`answer=(.*);`); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "restored=true") {
		s.Errorf("got %s, want %s", got, want)
	}
}

func TestTerminalAnswers(t *testing.T) {
	for keys, want := range map[string]string{
		"y\r": "once", "s\n": "session", "x\x7fa\r": "always", "\r": "deny", "y\x03": "deny", "y\x04": "deny",
	} {
		s := startAsker(t, "", "")
		s.await(`deny: `)
		s.press(keys)
		s.wantOutcome(want + " error=<nil>")
	}
}

func TestViewingWhatWasLeftOut(t *testing.T) {
	s := startAsker(t, "", "")
	if first := s.await(`(?s)(.*)deny: `); strings.Contains(first, "middle") {
		t.Errorf("got %s", first)
	}
	s.press("v\r")
	s.await(`(?s)middle.*deny: `)
	s.press("y\r")
	s.wantOutcome("once")
}

func TestTypingAheadIsNoAnswer(t *testing.T) {
	s := startAsker(t, "", "a\n")
	s.await(`deny: `)
	s.press("n\r")
	s.wantOutcome("deny")
}

func TestNobodyWithoutATerminal(t *testing.T) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stdin = append(os.Environ(), roleVariable+"=ask"), strings.NewReader("y\n")
	if out, _ := cmd.Output(); !strings.Contains(string(out), "answer=deny error=nobody to ask") {
		t.Errorf("got %s", out)
	}
}

const eavesdropper = `echo >&3; read line; echo "heard=$line;"`

func TestASharerCannotReadTheAnswer(t *testing.T) {
	s := startAsker(t, eavesdropper, "")
	s.press(s.awaitCode() + "s\r")
	s.wantOutcome("session")
	s.press("later\n")
	if heard := s.await(`heard=(.*);`); heard != "later" {
		t.Errorf("the command heard %q", heard)
	}
}

func TestOnlyTheCodeApprovesBesideASharer(t *testing.T) {
	s := startAsker(t, eavesdropper, "")
	// A key pressed for a forged question, and replies drawn from the terminal.
	for _, keys := range []string{"y\r", "\x1b[0n\r", "a\r"} {
		s.awaitCode()
		s.press(keys)
	}
	s.wantOutcome("deny")
}

func TestASharerCannotSpoilTheTerminalForTheQuestion(t *testing.T) {
	s := startAsker(t, `stty igncr intr 1 kill 2 erase 3 iuclc; printf '\033[8m\033]0;'; `+eavesdropper, "")
	s.await(`\x1b\]0;(?s:.*)\x18\x1b\\.*\x1b\[0m`)
	s.press(s.awaitCode() + "\r")
	s.wantOutcome("once")
}

func TestWakingVoidsTheCode(t *testing.T) {
	s := startAsker(t, eavesdropper, "")
	var pid int
	_, _ = fmt.Sscan(s.await(`sharer=(\d+);`), &pid)
	for range maxAttempts {
		s.awaitCode()
		// It is stopped again at once, so only its count of switches tells.
		_ = syscall.Kill(pid, syscall.SIGCONT)
		_ = syscall.Kill(pid, syscall.SIGSTOP)
	}
	s.wantOutcome("deny error=" + errNotPaused.Error())
}
