//go:build unix

package integration

import (
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
