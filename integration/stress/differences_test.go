//go:build linux && stress

package stress

// A difference explains tests of Go's that pass only outside the sandbox.
type difference struct{ why, tests string }

func differences() []difference {
	return []difference{}
}
