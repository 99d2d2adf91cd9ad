package inherit

import (
	"os"

	"github.com/jail-sandbox/jail/profiles"
)

// Files returns none: Windows passes on only the standard streams.
func Files(*profiles.Policy) (files []*os.File, withheld []Withheld) { return nil, nil }

// Release does nothing on Windows.
func Release(*os.File) {}
