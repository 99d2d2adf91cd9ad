package headstart_test

import (
	"testing"

	"github.com/elazarl/goproxy"

	_ "github.com/jail-sandbox/jail/internal/headstart"
)

func TestGoproxysOwnAuthorityIsReplaced(t *testing.T) {
	if leaf := goproxy.GoproxyCa.Leaf; leaf.IsCA || leaf.NotAfter.Year() != 1970 {
		t.Errorf("goproxy loaded %v, which expires %v", leaf.Subject, leaf.NotAfter)
	}
}
