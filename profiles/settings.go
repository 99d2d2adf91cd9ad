package profiles

// Settings is one layer of configuration: the content of a settings file, or
// the flags of a run. A nil pointer or an empty value leaves the choice to
// weaker layers.
type Settings struct {
	Profiles    []string                 `json:"profiles,omitempty" check:"profile" doc:"Built-in profiles to apply."`
	Sandbox     Sandbox                  `json:"sandbox,omitzero" doc:"What a command can reach."`
	Secrets     []Secret                 `json:"secrets,omitempty" doc:"Secrets that the proxy adds to requests; the command sees a placeholder."`
	Permissions Permissions              `json:"permissions,omitzero" doc:"Which commands and tool calls may start."`
	Hooks       map[string][]HookMatcher `json:"hooks,omitempty" doc:"Commands to run around a call, by event: PreToolUse, PostToolUse or PostToolUseFailure."`
	AutoMode    AutoMode                 `json:"autoMode,omitzero" doc:"The classifier that answers in auto mode."`
	Agents      []Agent                  `json:"agents,omitempty" doc:"Trust scores, by agent."`
	Governance  Governance               `json:"governance,omitzero" doc:"Checks on tool results."`
	Audit       Audit                    `json:"audit,omitzero" doc:"The audit log."`
	Remote      Remote                   `json:"remote,omitzero" doc:"What the daemon's scoped tokens may do."`
}

// Sandbox says what a command can reach.
type Sandbox struct {
	Enabled                  *bool      `json:"enabled,omitempty" doc:"Confine commands. Default true."`
	FailIfUnavailable        *bool      `json:"failIfUnavailable,omitempty" doc:"Refuse to run where no sandbox can be had. Default true."`
	Backend                  string     `json:"backend,omitempty" enum:"auto,landlock,bwrap,seatbelt" doc:"The back end. Default auto."`
	AllowUnsandboxedCommands *bool      `json:"allowUnsandboxedCommands,omitempty" doc:"Let a person approve one unsandboxed command. Default true."`
	ExcludedCommands         []string   `json:"excludedCommands,omitempty" check:"text" doc:"Commands that run outside the sandbox, in the syntax of a Bash rule."`
	Filesystem               Filesystem `json:"filesystem,omitzero" doc:"Paths take ~, are relative to the workspace, and may be globs."`
	Network                  Network    `json:"network,omitzero" doc:"Hosts, ports and sockets."`
	Env                      Env        `json:"env,omitzero" doc:"The command's environment."`
	Limits                   Limits     `json:"limits,omitzero" doc:"Limits on the whole process tree."`
}

// Filesystem lists paths. They take ~, are relative to the workspace, and may
// be globs.
type Filesystem struct {
	AllowWrite []string  `json:"allowWrite,omitempty" check:"path" doc:"More writable paths. Naming a protected path itself opens it."`
	DenyWrite  []string  `json:"denyWrite,omitempty" check:"path" doc:"Paths that can't be changed."`
	AllowRead  []string  `json:"allowRead,omitempty" check:"path" doc:"Secret stores, or files in them, to open for reading."`
	DenyRead   []string  `json:"denyRead,omitempty" check:"path" doc:"Paths that can be neither read nor changed."`
	PrivateTmp *bool     `json:"privateTmp,omitempty" doc:"Give each run an empty /tmp of its own. Default false."`
	GitConfig  GitConfig `json:"gitConfig,omitempty" enum:"inertKeys,readOnly" doc:"What may change in a git config file. Default inertKeys."`
	Supervise  *bool     `json:"supervise,omitempty" doc:"Judge each write as it happens. Default true."`
}

// GitConfig says what may change in a git configuration file.
type GitConfig string

// The values of [GitConfig].
const (
	GitConfigInertKeys GitConfig = "inertKeys"
	GitConfigReadOnly  GitConfig = "readOnly"
)

// Network lists the hosts, ports and sockets that a command can reach.
type Network struct {
	AllowedDomains   []string          `json:"allowedDomains,omitempty" check:"hostPattern" doc:"A host, *.example.com, * or an IP address, each with an optional :port."`
	DeniedDomains    []string          `json:"deniedDomains,omitempty" check:"hostPattern" doc:"Hosts that no allow entry or approval opens."`
	AllowLocalPorts  []uint16          `json:"allowLocalPorts,omitempty" min:"1" doc:"Ports on the host's loopback that the command may connect to."`
	PublishPorts     []uint16          `json:"publishPorts,omitempty" min:"1" doc:"Ports of the run that the host's loopback may connect to."`
	AllowUnixSockets []string          `json:"allowUnixSockets,omitempty" check:"path" doc:"Unix sockets on the host that the command may connect to."`
	Hosts            map[string]string `json:"hosts,omitempty" keys:"host" check:"address" doc:"Fixed DNS answers, from name to IP address."`
	UpstreamProxy    string            `json:"upstreamProxy,omitempty" check:"proxy" doc:"The URL of a proxy through which allowed connections go."`
	CAFiles          []string          `json:"caFiles,omitempty" check:"path" doc:"PEM files of further certificate authorities to trust."`
	RequestRules     []RequestRule     `json:"requestRules,omitempty" doc:"The methods and paths that a host may be asked for."`
}

// A RequestRule limits the requests to a host. An empty list allows any.
type RequestRule struct {
	Host    string   `json:"host" check:"hostPattern" required:"true" doc:"An entry as in allowedDomains."`
	Methods []string `json:"methods,omitempty" check:"text" doc:"HTTP methods. Default any."`
	Paths   []string `json:"paths,omitempty" check:"urlPath" doc:"Globs of URL paths. Default any."`
	// Source is the layer that holds the rule. [Load] sets it.
	Source string `json:"-"`
}

// Env changes the environment that a command inherits.
type Env struct {
	Keep   []string          `json:"keep,omitempty" check:"variablePattern" doc:"Variables to pass on although they look like credentials. * matches any text."`
	Remove []string          `json:"remove,omitempty" check:"variablePattern" doc:"Variables to drop. * matches any text."`
	Set    map[string]string `json:"set,omitempty" keys:"variable" check:"value" doc:"Variables to set."`
}

// Limits cap the whole process tree. Zero means no limit.
type Limits struct {
	Timeout   Duration `json:"timeout,omitempty" doc:"A duration such as 90s or 10m, or a number of seconds."`
	Memory    ByteSize `json:"memory,omitempty" doc:"A size such as 512MiB or 4GiB, or a number of bytes."`
	Processes int      `json:"processes,omitempty" min:"0" doc:"The most processes at one time."`
}

// A Secret is a value that the proxy adds to requests for its hosts.
type Secret struct {
	Name string `json:"name" check:"variable" required:"true" doc:"The variable that holds the placeholder."`
	// From is env:NAME, file:PATH or keychain:NAME. [Load] makes PATH absolute.
	From  string   `json:"from" check:"reference" required:"true" doc:"env:NAME, file:PATH or keychain:NAME."`
	Hosts []string `json:"hosts" check:"hostPattern" required:"true" doc:"The hosts that get the real value."`
}

// Permissions holds rules in Claude Code's syntax, the mode, and the switches.
type Permissions struct {
	DefaultMode           Mode     `json:"defaultMode,omitempty" enum:"default,manual,acceptEdits,strict,dontAsk,plan,auto,bypassPermissions" doc:"What happens to a command that matches no rule."`
	Allow                 []string `json:"allow,omitempty" check:"rule" doc:"Rules for what may go ahead."`
	Ask                   []string `json:"ask,omitempty" check:"rule" doc:"Rules for what needs a person."`
	Deny                  []string `json:"deny,omitempty" check:"rule" doc:"Rules for what is refused."`
	AdditionalDirectories []string `json:"additionalDirectories,omitempty" check:"path" doc:"More working folders, writable like the workspace."`

	DisableBypassPermissionsMode        Switch `json:"disableBypassPermissionsMode,omitempty" doc:"Refuse bypassPermissions mode. No other layer can undo it."`
	DisableAutoMode                     Switch `json:"disableAutoMode,omitempty" doc:"Refuse auto mode. No other layer can undo it."`
	BlockReadsOutsideWorkingDirectories Switch `json:"blockReadsOutsideWorkingDirectories,omitempty" doc:"Read only the working folders and the system's own. No other layer can undo it."`
}

// Mode says what happens to a command that matches no rule, and to an "ask".
type Mode string

// The modes. [Load] reads "acceptEdits" and "manual" as [ModeDefault].
const (
	ModeDefault Mode = "default"
	ModeStrict  Mode = "strict"
	ModeDontAsk Mode = "dontAsk"
	ModePlan    Mode = "plan"
	ModeAuto    Mode = "auto"
	ModeBypass  Mode = "bypassPermissions"
)

// A HookMatcher lists the hooks for the tools whose names match.
type HookMatcher struct {
	Matcher string `json:"matcher,omitempty" doc:"A regular expression for tool names. Empty or * matches all."`
	Hooks   []Hook `json:"hooks" doc:"The hooks to run."`
	// Source is the layer that holds the hooks. [Load] sets it.
	Source string `json:"-"`
}

// A Hook is a command that is told of a call, in Claude Code's JSON form.
type Hook struct {
	Type    string   `json:"type,omitempty" doc:"command."`
	Command string   `json:"command,omitempty" doc:"A shell command, or the program if args is given."`
	Args    []string `json:"args,omitempty" doc:"Arguments, passed with no shell."`
	// Timeout is in seconds.
	Timeout float64 `json:"timeout,omitempty" min:"0" doc:"Seconds to wait."`
	// OnFailure is Claude Code's key; "block" makes a broken hook a deny.
	OnFailure string `json:"onFailure,omitempty" doc:"block makes a hook that fails a deny, not an ask."`
}

// AutoMode names the classifier that answers in [ModeAuto].
type AutoMode struct {
	API   string `json:"api,omitempty" enum:"openai,anthropic" doc:"The endpoint's dialect. Default openai."`
	URL   string `json:"url,omitempty" check:"url" doc:"The endpoint."`
	Model string `json:"model,omitempty" doc:"The model's name."`
	Key   string `json:"key,omitempty" check:"reference" doc:"env:NAME, file:PATH or keychain:NAME."`
}

// An Agent has a trust score, which decides its ring.
type Agent struct {
	Name       string   `json:"name" check:"text" required:"true" doc:"The name given with --agent."`
	TrustScore *float64 `json:"trustScore,omitempty" min:"0" max:"1" doc:"From 0 to 1. Default 0.7."`
}

// defaultTrustScore is the score of an agent that the settings don't name.
const defaultTrustScore = 0.7

// Governance configures the checks on tool results.
type Governance struct {
	Injection Injection `json:"injection,omitempty" enum:"block,flag" doc:"What to do with a prompt injection. Default block."`
}

// Injection says what to do with a passage that looks like a prompt injection.
type Injection string

// The values of [Injection].
const (
	InjectionBlock Injection = "block"
	InjectionFlag  Injection = "flag"
)

// Audit configures the audit log.
type Audit struct {
	Required *bool `json:"required,omitempty" doc:"Refuse to run when the log can't be written. Default false."`
}

// Remote says what the daemon's scoped tokens may do.
type Remote struct {
	Terminal *bool `json:"terminal,omitempty" doc:"Let a scoped token reach a terminal. Default false."`
}
