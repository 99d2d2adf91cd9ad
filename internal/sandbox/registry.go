package sandbox

// Options make a back end do with less than the machine has.
type Options struct {
	// NoNamespaces behaves as in a container that refuses them.
	NoNamespaces bool
	// MaxABI, if not 0, is the newest version of Landlock to use.
	MaxABI int
}

// Each back end's package sets its constructor here as it is initialised, which
// keeps this contract out of that package's public interface.
var (
	NewLandlock func(Options) Backend
	NewBwrap    func() Backend
	NewSeatbelt func() Backend
)
