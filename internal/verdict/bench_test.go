package verdict_test

import (
	"testing"

	"github.com/jail-sandbox/jail/profiles"
)

func BenchmarkShell(b *testing.B) {
	policy := newMachine(b).policy(b, profiles.Permissions{
		Allow: bash("npm run test:*", "git log *", "git commit *", "go test *", "make *"), Deny: bash("git push *", "curl *"),
	})
	for _, script := range []string{"git status", "go test ./... 2>&1 | tail -n 20", "cd src && nl -ba main.go | sed -n '10,40p' > ../build/out"} {
		b.Run(script, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				judge(b, policy, script)
			}
		})
	}
}
