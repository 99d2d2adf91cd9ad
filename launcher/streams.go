package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	// maxHookOutput is how much of each stream a PostToolUse hook is shown.
	maxHookOutput = 64 << 10
	// strayWait bounds the wait for a pipe that something outside the run holds,
	// and for a Stdin that blocks.
	strayWait = 250 * time.Millisecond
)

// streams connects a command's descriptors to its caller's readers and writers.
type streams struct {
	files []*os.File
	// lent are our copies of the command's ends, and kept our own ends.
	lent, kept []*os.File
	feed       func()
	fed        chan struct{}
	drains     []func() error
	draining   sync.WaitGroup
	errs       [2]error
	ended      atomic.Bool

	stdoutHead, stderrHead head
}

func (s *streams) open(r *run) error {
	stdin, err := s.input(r.Stdin)
	if err != nil {
		return err
	}
	stdout, err := s.output(r, r.Stdout, &s.stdoutHead)
	if err != nil {
		return err
	}
	// One pipe for both keeps their order.
	stderr := stdout
	if len(s.drains) == 0 || !sameWriter(r.Stdout, r.Stderr) {
		if stderr, err = s.output(r, r.Stderr, &s.stderrHead); err != nil {
			return err
		}
	}
	s.files = append([]*os.File{stdin, stdout, stderr}, r.ExtraFiles...)
	return nil
}

func (s *streams) null(flag int) (*os.File, error) {
	file, err := os.OpenFile(os.DevNull, flag, 0)
	if err == nil {
		s.lent = append(s.lent, file)
	}
	return file, err
}

func (s *streams) input(source io.Reader) (*os.File, error) {
	if source == nil {
		return s.null(os.O_RDONLY)
	}
	if file, ok := source.(*os.File); ok {
		return file, nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.lend(theirs, ours)
	s.fed = make(chan struct{})
	s.feed = func() {
		defer close(s.fed)
		_, _ = io.Copy(ours, source) // A command need not read all of its input.
		_ = ours.Close()
	}
	return theirs, nil
}

func (s *streams) output(r *run, sink io.Writer, seen *head) (*os.File, error) {
	screened := r.sandbox.screens
	hooked := len(r.policy.Settings().Hooks["PostToolUse"])+len(r.policy.Settings().Hooks["PostToolUseFailure"]) > 0
	if sink == nil {
		return s.null(os.O_WRONLY)
	}
	if file, ok := sink.(*os.File); ok && (!screened && !hooked || term.IsTerminal(int(file.Fd()))) {
		return file, nil
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.lend(theirs, ours)
	if hooked {
		sink = io.MultiWriter(seen, sink)
	}
	s.drains = append(s.drains, func() error {
		// Closing passes a broken pipe on to the command.
		defer ours.Close()
		if !screened {
			return s.drain(sink, ours)
		}
		screen := r.sandbox.gate.Screen(sink, r.action)
		if err := s.drain(screen, ours); err != nil {
			_ = screen.Close() // It would only repeat the error.
			return err
		}
		return screen.Close()
	})
	return theirs, nil
}

func (s *streams) lend(theirs, ours *os.File) {
	theirs.Fd() // Makes it blocking, as programs expect.
	s.lent, s.kept = append(s.lent, theirs), append(s.kept, ours)
}

func (s *streams) drain(sink io.Writer, pipe *os.File) error {
	buffer := make([]byte, 64<<10)
	for {
		if s.ended.Load() {
			_ = pipe.SetReadDeadline(time.Now().Add(strayWait)) // Windows has no deadlines.
		}
		n, readErr := pipe.Read(buffer)
		if n > 0 {
			if _, err := sink.Write(buffer[:n]); err != nil {
				return err
			}
		}
		// A deadline also passes while we are merely not scheduled, so it counts
		// only if the pipe is then empty.
		if readErr != nil && (!errors.Is(readErr, os.ErrDeadlineExceeded) || !hasInput(pipe)) {
			return nil
		}
	}
}

// begin is called once the command has its own copies of the descriptors.
func (s *streams) begin() {
	closeAll(s.lent)
	if s.feed != nil {
		go s.feed()
	}
	for i, drain := range s.drains {
		s.draining.Go(func() { s.errs[i] = drain() })
	}
}

// end waits until the output of a run that is over has been passed on.
func (s *streams) end() error {
	s.ended.Store(true)
	for _, pipe := range s.kept {
		_ = pipe.SetDeadline(time.Now().Add(strayWait)) // It may be closed already.
	}
	s.draining.Wait()
	closeAll(s.kept)
	if s.fed != nil {
		select {
		case <-s.fed:
		case <-time.After(strayWait):
		}
	}
	for _, err := range s.errs {
		// A reader that left early wanted no more.
		if err != nil && !errors.Is(err, syscall.EPIPE) {
			return fmt.Errorf("cannot pass on the command's output: %w", err)
		}
	}
	return nil
}

func (s *streams) abandon() {
	closeAll(s.lent)
	closeAll(s.kept)
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func sameWriter(a, b io.Writer) bool {
	fileA, okA := a.(*os.File)
	fileB, okB := b.(*os.File)
	if okA && okB {
		infoA, errA := fileA.Stat()
		infoB, errB := fileB.Stat()
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	return reflect.ValueOf(a).Comparable() && a == b
}

// A head keeps the start of a stream.
type head struct{ strings.Builder }

func (h *head) Write(p []byte) (int, error) {
	h.Builder.Write(p[:min(len(p), maxHookOutput-h.Len())])
	return len(p), nil
}
