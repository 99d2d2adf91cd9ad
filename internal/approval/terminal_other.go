//go:build !linux && !darwin

package approval

import (
	"bufio"
	"context"
	"fmt"
	"os"
)

// These systems have no sandbox, so no confined command can share the terminal.

func inForeground(int) bool { return true }

func askOnTerminal(_ context.Context, request Request) (Answer, error) {
	input := bufio.NewReader(os.Stdin)
	for range maxAttempts {
		fmt.Fprint(os.Stderr, describe(request, true), choices(request.Widest, ""))
		line, err := input.ReadString('\n')
		if err != nil {
			return Deny, err
		}
		if answer, ok := parseAnswer(line, request.Widest, ""); ok {
			return answer, nil
		}
	}
	return Deny, nil
}
