//go:build unix

package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

func Example() {
	sandbox, err := launcher.New(launcher.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()

	cmd := sandbox.Command(context.Background(), "tr", "a-z", "A-Z")
	cmd.Stdin = strings.NewReader("confined")
	output, report, err := cmd.Output()
	fmt.Println(string(output), report.ExitCode, err)
	// Output: CONFINED 0 <nil>
}

// The report says what the sandbox refused, and what would allow it.
func ExampleReport() {
	sandbox, err := launcher.New(launcher.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()

	report, err := sandbox.Script(context.Background(), "touch ~/notes.txt").Run()
	fmt.Println(report.ExitCode, err)
	for _, denial := range report.Denials {
		fmt.Println(denial.Kind, filepath.Base(denial.Target), strings.Fields(denial.Fix)[0])
	}
	// Output:
	// 1 <nil>
	// write notes.txt --allow-write
}

// Settings given in code take the place of the jail program's flags.
func ExampleConfig_approve() {
	var settings profiles.Settings
	settings.Permissions.Ask = []string{"Bash(echo *)"}
	policy, err := profiles.Load(profiles.Options{Flags: settings})
	if err != nil {
		log.Fatal(err)
	}
	sandbox, err := launcher.New(launcher.Config{
		Policy: policy,
		Approve: func(_ context.Context, question launcher.Question) (launcher.Answer, error) {
			if question.Subject == "echo welcome" {
				return launcher.AllowOnce, nil
			}
			return launcher.Deny, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()

	for _, word := range []string{"welcome", "unwelcome"} {
		cmd := sandbox.Command(context.Background(), "echo", word)
		cmd.Stdout = os.Stdout
		if report, err := cmd.Run(); errors.Is(err, launcher.ErrRefused) {
			fmt.Println("refused with", report.ExitCode)
		}
	}
	// Output:
	// welcome
	// refused with 126
}

func ExampleCmd_timeout() {
	sandbox, err := launcher.New(launcher.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()

	cmd := sandbox.Script(context.Background(), "sleep 600 & sleep 600")
	cmd.Timeout = 100 * time.Millisecond
	report, err := cmd.Run()
	fmt.Println(report.ExitCode, errors.Is(err, launcher.ErrTimeout))
	// Output: 124 true
}
