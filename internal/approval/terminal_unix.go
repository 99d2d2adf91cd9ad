//go:build linux || darwin

package approval

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
)

// resetDisplay undoes what a command could have done to hide or distort the
// question.
const resetDisplay = "\x18\x1b\\" + // end an unfinished escape sequence or string
	"\x1b[?2026l" + // show what is written at once
	"\x1b[0m\x0f\x1b(B" + // plain colours and the ASCII character set
	"\x1b7\x1b[r\x1b[?69l\x1b8" + // no margins
	"\x1b[?7h\x1b[4l" + // wrap long lines, and overwrite
	"\n\x1b[J" // clear whatever was drawn below

func askOnTerminal(ctx context.Context, request Request) (Answer, error) {
	t, err := openTTY()
	if err != nil {
		return Deny, err
	}
	if request.Running || len(sharingProcesses()) > 0 {
		var paused pause
		defer paused.release()
		defer t.close()
		return askBesideCommand(ctx, t, request, &paused)
	}
	defer t.endTurn()
	defer t.close()
	if err := t.awaitTurn(ctx); err != nil {
		return Deny, err
	}
	for range maxAttempts {
		answer, ok, err := put(ctx, t, "", request, "", func() bool { return true })
		if ok || err != nil {
			return answer, err
		}
	}
	return Deny, nil
}

// askBesideCommand asks while a hostile command may share the terminal. The
// command is paused, and an approval must repeat a code made after the pause.
// So no reply that it drew from the terminal, and no key pressed for a forged
// question, can approve; and if it runs at all meanwhile, the code is void.
func askBesideCommand(ctx context.Context, t *tty, request Request, paused *pause) (Answer, error) {
	var failure error
	for range maxAttempts {
		if err := paused.settle(ctx); err != nil {
			return Deny, err
		}
		const preface = resetDisplay + "jail: the command is paused; to allow this, type the code\n"
		answer, ok, err := put(ctx, t, preface, request, newCode(), paused.held)
		if ok || err != nil && !errors.Is(err, errNotPaused) {
			return answer, err
		}
		failure = err
	}
	return Deny, failure
}

// put shows a question once. It is not ok if no valid answer came.
func put(ctx context.Context, t *tty, preface string, request Request, code string, undisturbed func() bool) (answer Answer, ok bool, err error) {
	if err := t.takeOver(); err != nil {
		return Deny, false, err
	}
	for _, text := range []string{preface + describe(request, false), describe(request, true)} {
		// What was typed before the question was on show is not an answer to it.
		if err := errors.Join(t.discardInput(), t.write(ctx, text+choices(request.Widest, code))); err != nil {
			return Deny, false, err
		}
		line, err := t.readLine(ctx, undisturbed)
		if err := errors.Join(err, t.write(ctx, "\n")); err != nil {
			return Deny, false, err
		}
		if !undisturbed() {
			return Deny, false, errNotPaused
		}
		if answer, ok = parseAnswer(line, request.Widest, code); line != "v" {
			break
		}
	}
	return answer, ok, nil
}

func newCode() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return fmt.Sprintf("%04d", binary.BigEndian.Uint64(random[:])%10000)
}
