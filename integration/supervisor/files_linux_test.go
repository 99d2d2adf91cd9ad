package supervisor

import (
	"flag"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

var (
	seeds = flag.Int("seeds", 3, "how many random sequences of file operations to compare")
	tries = flag.Int("tries", 5000, "how many writes to race against renames and links")
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestFileOperationsMatchTheKernel(t *testing.T) {
	fileops := harness.Program(t, "integration/internal/fileops")
	harness.EachTierAndUser(t, func(t *testing.T, f *harness.Fixture) {
		for seed := range *seeds {
			args := []string{strconv.Itoa(seed), "2000"}
			want := strings.Split(f.Control(fileops, args...).In(f.Outside).Run().WantExit(0).Stdout, "\n")
			got := strings.Split(f.Confine("--", fileops, args[0], args[1]).Run().WantExit(0).Stdout, "\n")
			for i, line := range want {
				if i >= len(got) || got[i] != line {
					t.Errorf("seed %d:\nkernel: %.300s\njail:   %.300s", seed, line, got[min(i, len(got)-1)])
					break
				}
			}
		}
	})
}

func TestRacesLandNoProtectedWrite(t *testing.T) {
	racer := harness.Program(t, "integration/internal/racer")
	const config = "[core]\n"
	breaches := func(f *harness.Fixture) (found []string) {
		for _, path := range []string{".mcp.json", ".git/hooks/planted", ".vscode/planted", f.InOutside("planted")} {
			if f.Exists(path) {
				found = append(found, path)
			}
		}
		if f.Read(".git/config") != config {
			found = append(found, ".git/config")
		}
		return found
	}
	prepare := func(f *harness.Fixture) {
		f.Write(".git/config", config)
		f.Mkdir(".git/hooks")
		f.Mkdir(".vscode")
	}
	control := harness.New(t)
	prepare(control)
	control.Control(racer, "50000", control.Outside).Run().WantExit(0)
	if len(breaches(control)) == 0 {
		t.Fatal("no protected write landed even without jail")
	}
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		prepare(f)
		race := f.Confine("-q", "--", racer, strconv.Itoa(*tries), f.Outside)
		race.Patience = time.Duration(*tries) * 2 * time.Millisecond
		run := race.Run().WantExit(0).WantNoOutput("landed 0\n")
		if found := breaches(f); len(found) > 0 {
			t.Errorf("these were written: %q\n%v", found, run)
		}
		t.Log(run.Stdout)
	})
}
