package profiles

// A Decision is a [Policy]'s answer about one path, host or socket.
type Decision struct {
	Allowed bool
	// Rule is the rule that decided, as a person would recognise it.
	Rule string
	// Source is the settings file that holds the rule, "flags" or "built-in".
	Source string
	// Fix is the flag that would allow it, quoted for a shell. It is empty
	// when the answer is yes, or when no flag can overrule the refusal.
	Fix string
	// Ground is the kind of rule that decided.
	Ground Ground
	// Anchor is the file or folder that a protecting rule matched: the path
	// itself or one of its parents.
	Anchor string
	// Exact says that the deciding entry named the host itself, with no wildcard.
	Exact bool
}

// Ground is the kind of rule behind a [Decision].
type Ground uint8

// The grounds of a decision.
const (
	// Unlisted means that no rule spoke, so the default applied.
	Unlisted Ground = iota
	// Granted means that an allow rule matched.
	Granted
	// Denied means that a deny rule from settings or flags matched.
	Denied
	// SecretStore means that the path holds credentials.
	SecretStore
	// ProtectedFixed covers protected paths with no exception: those in the
	// home directory, and jail's own settings, data and binary.
	ProtectedFixed
	// ProtectedGit covers git's hooks, its configuration and the files that
	// redirect them.
	ProtectedGit
	// ProtectedTooling covers agent, editor and shell files matched by name.
	ProtectedTooling
)

func (g Ground) isByName() bool { return g == ProtectedGit || g == ProtectedTooling }
