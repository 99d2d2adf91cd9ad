package backends

import (
	"fmt"

	"github.com/jail-sandbox/jail/bwrap"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/landlock"
	"github.com/jail-sandbox/jail/seatbelt"
)

func named(name string, noNamespaces bool, maxABI int) (sandbox.Backend, error) {
	switch name {
	case "landlock":
		return landlock.New(landlock.Options{NoNamespaces: noNamespaces, MaxABI: maxABI}), nil
	case "bwrap":
		return bwrap.New(), nil
	case "seatbelt":
		return seatbelt.New(), nil
	}
	return nil, fmt.Errorf("there is no back end %q; use auto, landlock, bwrap or seatbelt", name)
}
