//go:build unix

package network

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const endOfQuestion = "[n] deny: "

// answer types a choice, after the code that the question shows.
func answer(t *testing.T, terminal *harness.Terminal, choice string) {
	t.Helper()
	terminal.Expect(endOfQuestion)
	offers := regexp.MustCompile(`\[(\w+)\] once`).FindAllStringSubmatch(terminal.Screen(), -1)
	if choice != "n" {
		choice = offers[len(offers)-1][1] + choice
	}
	terminal.Type(choice + "\r")
}

func TestAnUnlistedHostAsks(t *testing.T) {
	t.Parallel()
	needCapture(t)
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		s := newSite(t, f, greet)
		for i, client := range []string{"", withoutProxyVariables} {
			session := fmt.Sprint("s", i)
			fetch := func(times int) *harness.Cmd {
				return f.Script(client+"curl -sS --fail --parallel --parallel-immediate"+strings.Repeat(" "+s.http("unlisted.test"), times), "--session", session)
			}
			fetch(1).Run().WantFailure().WantStderr(fmt.Sprint("--allow-domain unlisted.test:", s.plain))
			for _, step := range []struct {
				choice          string
				asked, answered int
			}{{"n", 3, 0}, {"", 1, 1}, {"s", 3, 3}} {
				terminal := fetch(step.asked).StartTerminal()
				answer(t, terminal, step.choice)
				screen := terminal.Wait().WantStdout(fmt.Sprint("unlisted.test:", s.plain)).Stdout
				if strings.Count(screen, endOfQuestion) != 1 || strings.Count(screen, "unlisted.test false") != step.answered {
					t.Errorf("after %q:\n%s", step.choice, screen)
				}
			}
			fetch(1).Run().WantExactStdout("unlisted.test false\n")
		}
	})
}
