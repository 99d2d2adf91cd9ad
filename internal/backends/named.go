package backends

import (
	"fmt"

	_ "github.com/jail-sandbox/jail/bwrap" // sets its constructor
	"github.com/jail-sandbox/jail/internal/sandbox"
	_ "github.com/jail-sandbox/jail/landlock" // sets its constructor
	_ "github.com/jail-sandbox/jail/seatbelt" // sets its constructor
)

func named(name string, noNamespaces bool, maxABI int) (sandbox.Backend, error) {
	switch name {
	case "landlock":
		return sandbox.NewLandlock(sandbox.Options{NoNamespaces: noNamespaces, MaxABI: maxABI}), nil
	case "bwrap":
		return sandbox.NewBwrap(), nil
	case "seatbelt":
		return sandbox.NewSeatbelt(), nil
	}
	return nil, fmt.Errorf("there is no back end %q; use auto, landlock, bwrap or seatbelt", name)
}
