// Package backends says which back ends to try on this machine, in what order.
package backends

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// Candidates returns the back ends that a "backend" setting stands for, best
// first. There are none on a system that has no sandbox.
func Candidates(setting string, noNamespaces bool) ([]sandbox.Backend, error) {
	maxABI, err := landlockCeiling()
	if err != nil {
		return nil, err
	}
	names := []string{setting}
	switch {
	case setting == "bwrap" && noNamespaces:
		return nil, errors.New("bubblewrap needs namespaces; leave out --no-namespaces, or use --backend landlock")
	case setting != "auto":
	case runtime.GOOS == "darwin":
		names = []string{"seatbelt"}
	case runtime.GOOS != "linux":
		names = nil
	case noNamespaces:
		names = []string{"landlock"}
	default:
		names = []string{"landlock", "bwrap"}
	}
	candidates := make([]sandbox.Backend, len(names))
	for i, name := range names {
		if candidates[i], err = named(name, noNamespaces, maxABI); err != nil {
			return nil, err
		}
	}
	return candidates, nil
}

// Anticipate tells the likeliest back end that a run is about to start.
func Anticipate(setting string, noNamespaces bool) {
	// The run itself reports an error.
	if candidates, _ := Candidates(cmp.Or(setting, "auto"), noNamespaces); len(candidates) > 0 {
		if first, ok := candidates[0].(sandbox.Anticipator); ok {
			first.Anticipate()
		}
	}
}

func landlockCeiling() (int, error) {
	text := os.Getenv("JAIL_LANDLOCK_ABI")
	if text == "" {
		return 0, nil
	}
	abi, err := strconv.Atoi(text)
	if err != nil || abi < 1 {
		return 0, fmt.Errorf("JAIL_LANDLOCK_ABI is %q; set it to a version from 1 up, or unset it", text)
	}
	return abi, nil
}

// NoneError says that no back end could start, with each one's reason.
type NoneError []*sandbox.UnavailableError

func (e NoneError) Error() string {
	if len(e) == 0 {
		return "there is no sandbox for " + runtime.GOOS + "; use Linux (WSL 2 on Windows) or macOS"
	}
	reasons := make([]string, len(e))
	for i, reason := range e {
		reasons[i] = reason.Error()
	}
	return strings.Join(reasons, "\n")
}

// StartFirst calls start with each candidate until one is available. If none
// is, the error is a [NoneError].
func StartFirst(candidates []sandbox.Backend, start func(sandbox.Backend) error) error {
	var reasons NoneError
	for _, backend := range candidates {
		err := start(backend)
		reason, unavailable := errors.AsType[*sandbox.UnavailableError](err)
		if !unavailable {
			return err
		}
		reasons = append(reasons, reason)
	}
	return reasons
}
