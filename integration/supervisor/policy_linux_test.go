package supervisor

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// The names go by way of a file, so that it is the sandbox that answers and not the guard.
const tryEachPath = `while read -r path; do
	if (: < "$path") 2>/dev/null; then echo "read $path"; fi
	if (: >> "$path") 2>/dev/null; then echo "write $path"; fi
done < paths`

func TestWhyAgreesWithWhatIsEnforced(t *testing.T) {
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		var files, targets []string
		for _, top := range []string{f.Workspace, f.Outside, f.InHome(".aws")} {
			for _, name := range []string{"a/b/one.key", "a/two", "three.key"} {
				file := f.Write(filepath.Join(top, name), "x")
				files = append(files, file)
				targets = append(targets, file, filepath.Dir(file))
			}
			targets = append(targets, top+"/**/*.key")
		}
		targets = slices.DeleteFunc(targets, func(path string) bool { return path == f.Workspace })
		f.Write("paths", strings.Join(files, "\n")+"\n")
		f.Write("try.sh", tryEachPath)
		if all := f.Control("sh", "try.sh").Run().WantExit(0).Stdout; strings.Count(all, "\n") != 2*len(files) {
			t.Fatalf("without jail, only these work:\n%s", all)
		}
		for seed := range uint64(*seeds) {
			random := rand.New(rand.NewPCG(seed, uint64(len(f.Tier.Name))))
			var flags []string
			for range 5 {
				flag := [...]string{"--allow-read", "--deny-read", "--allow-write", "--deny-write"}[random.IntN(4)]
				if target := targets[random.IntN(len(targets))]; flag != "--allow-read" || !strings.Contains(target, "*") {
					flags = append(flags, flag, target)
				}
			}
			var want strings.Builder
			for _, file := range files {
				for _, access := range []string{"read", "write"} {
					if f.Jail(slices.Concat([]string{"why"}, flags, []string{access, file})...).Run().Exit == 0 {
						want.WriteString(access + " " + file + "\n")
					}
				}
			}
			f.Confine(append(flags, "--", "sh", "try.sh")...).Run().WantExit(0).WantExactStdout(want.String())
		}
	})
}
