package inherit

import (
	"errors"
	"os"

	"github.com/jail-sandbox/jail/profiles"
)

// Files returns none: Windows passes on only the standard streams.
func Files(*profiles.Policy) (files []*os.File, withheld []Withheld) { return nil, nil }

// Release does nothing on Windows.
func Release(*os.File) {}

// Offer fails on Windows.
func Offer(*os.File) (int, error) { return 0, errors.ErrUnsupported }
