package profiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/jsonc"
)

// readProjects reads the workspace's own settings, and those of the projects
// around it. A command can make a .git in a subfolder, and that must not free
// the next run there from the outer project's rules.
func (l *loader) readProjects() error {
	for dir := l.workspace; dir != nil; dir = dir.parent {
		isWorkspace := dir == l.workspace
		if !isWorkspace && (l.isHomeOrAbove(dir) || slices.Contains(l.temps, dir)) {
			break
		}
		if isWorkspace || !l.tree.child(dir, ".jail").missing {
			if err := l.readProject(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) readProject(dir *node) error {
	source := strings.TrimSuffix(dir.path, "/") + "/.jail/" + settingsName
	// A link out of the project could put a secret file into an error message.
	for _, name := range [...]string{settingsName, policyName} {
		if file := l.tree.find(dir, ".jail/"+name); !dir.holds(file) && !l.hasLayer(source) {
			return fmt.Errorf("%q leads out of the project through a symlink; put the file itself there, or name its target with --settings",
				dir.path+"/.jail/"+name)
		}
	}
	folder := l.protectOwn(dir, ".jail")
	l.findPolicyFile(folder, false)
	file := l.protectOwn(folder, settingsName)
	if folder.missing || l.hasLayer(source) || l.hasLayer(file.path) {
		return nil
	}
	data, err := readRegularFile(source)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	parsed, err := parseSettings(source, data)
	if err != nil {
		return err
	}
	l.policy.warnings = append(l.policy.warnings, parsed.warnings...)
	kept := l.policy.merged.tighten(&parsed.settings, source)
	for _, key := range ignoredKeys(&parsed.settings, &kept, &l.policy.merged) {
		l.warn("%s: ignored, since a project's settings can only tighten; put it in your own settings, or pass the file with --settings",
			parsed.document.At(key))
	}
	l.policy.layers = append(l.policy.layers, Layer{source, kept, rankProject, dir, dir})
	l.applyModeSwitches()
	return nil
}

// tighten applies what a project may set, and returns that part. It copies
// field by field, so that a new setting is closed to projects until it is
// listed here.
func (s *Settings) tighten(project *Settings, source string) Settings {
	var kept Settings
	sandbox, permissions := &project.Sandbox, &project.Permissions
	kept.Sandbox.Filesystem = Filesystem{DenyRead: sandbox.Filesystem.DenyRead, DenyWrite: sandbox.Filesystem.DenyWrite}
	kept.Sandbox.Network = Network{DeniedDomains: sandbox.Network.DeniedDomains, RequestRules: sandbox.Network.RequestRules}
	kept.Sandbox.Env.Remove = sandbox.Env.Remove
	kept.Permissions = Permissions{
		Ask: permissions.Ask, Deny: permissions.Deny,
		DisableBypassPermissionsMode:        permissions.DisableBypassPermissionsMode,
		DisableAutoMode:                     permissions.DisableAutoMode,
		BlockReadsOutsideWorkingDirectories: permissions.BlockReadsOutsideWorkingDirectories,
	}
	s.underlay(&kept, source)

	ours, theirs := &s.Sandbox, &kept.Sandbox
	theirs.Enabled = takeFlag(&ours.Enabled, sandbox.Enabled, true)
	theirs.FailIfUnavailable = takeFlag(&ours.FailIfUnavailable, sandbox.FailIfUnavailable, true)
	theirs.AllowUnsandboxedCommands = takeFlag(&ours.AllowUnsandboxedCommands, sandbox.AllowUnsandboxedCommands, false)
	theirs.Filesystem.PrivateTmp = takeFlag(&ours.Filesystem.PrivateTmp, sandbox.Filesystem.PrivateTmp, true)
	theirs.Filesystem.Supervise = takeFlag(&ours.Filesystem.Supervise, sandbox.Filesystem.Supervise, true)
	kept.Audit.Required = takeFlag(&s.Audit.Required, project.Audit.Required, true)
	kept.Remote.Terminal = takeFlag(&s.Remote.Terminal, project.Remote.Terminal, false)
	theirs.Limits.Timeout = takeLimit(&ours.Limits.Timeout, sandbox.Limits.Timeout)
	theirs.Limits.Memory = takeLimit(&ours.Limits.Memory, sandbox.Limits.Memory)
	theirs.Limits.Processes = takeLimit(&ours.Limits.Processes, sandbox.Limits.Processes)
	if sandbox.Filesystem.GitConfig == GitConfigReadOnly {
		ours.Filesystem.GitConfig, theirs.Filesystem.GitConfig = GitConfigReadOnly, GitConfigReadOnly
	}
	if project.Governance.Injection == InjectionBlock {
		s.Governance, kept.Governance = project.Governance, project.Governance
	}
	if mode := permissions.DefaultMode; mode.canonical().isAsTightAs(s.Permissions.DefaultMode) {
		s.Permissions.DefaultMode, kept.Permissions.DefaultMode = mode.canonical(), mode
	}
	kept.Agents = s.lowerTrust(project.Agents)
	return kept
}

func takeFlag(ours **bool, theirs *bool, tight bool) *bool {
	if theirs == nil || *theirs != tight {
		return nil
	}
	*ours = theirs
	return theirs
}

func takeLimit[T Duration | ByteSize | int](ours *T, theirs T) T {
	if theirs == 0 || *ours != 0 && *ours < theirs {
		return 0
	}
	*ours = theirs
	return theirs
}

func (s *Settings) lowerTrust(agents []Agent) (kept []Agent) {
	for _, agent := range agents {
		switch known := s.agentIndex(agent.Name); {
		case agent.TrustScore == nil:
		case known >= 0 && *agent.TrustScore <= *s.Agents[known].TrustScore:
			s.Agents[known] = agent
		case known < 0 && *agent.TrustScore <= defaultTrustScore:
			s.Agents = append(s.Agents, agent)
		default:
			continue
		}
		kept = append(kept, agent)
	}
	return kept
}

// isAsTightAs reports whether m lets nothing happen that other would stop. Plan
// mode runs commands that the asking modes would not, and they write where it
// would not.
func (m Mode) isAsTightAs(other Mode) bool {
	switch m {
	case other:
		return true
	case ModeDontAsk, ModeStrict:
		return other != ModePlan && other != ModeDontAsk
	case ModePlan, ModeDefault:
		return other == ModeDefault || other == ModeBypass
	default:
		return false
	}
}

// ignoredKeys lists the keys of a project's file that were dropped, apart from
// single values that say what holds anyway.
func ignoredKeys(project, kept, merged *Settings) []jsonc.Key {
	surplus := map[string]int{}
	for _, leaf := range jsonc.Flatten(kept) {
		surplus[leaf.Key.String()]--
	}
	inEffect := jsonc.Flatten(merged)
	var ignored []jsonc.Key
	for _, leaf := range jsonc.Flatten(project) {
		// Hooks, hosts and variables are reported once, not by entry.
		key := leaf.Key[:min(len(leaf.Key), 3)]
		if key[0] == "hooks" || key[0] == "autoMode" {
			key = key[:1]
		}
		surplus[key.String()]++
		if surplus[key.String()] != 1 {
			continue
		}
		if leaf.Value.Comparable() && slices.ContainsFunc(inEffect, func(other jsonc.Leaf) bool {
			return isSingleSetting(leaf.Key) && slices.Equal(other.Key, leaf.Key) && other.Value.Equal(leaf.Value)
		}) {
			continue
		}
		ignored = append(ignored, key)
	}
	return ignored
}

func isSingleSetting(key jsonc.Key) bool {
	switch key[len(key)-1] {
	case "allowUnsandboxedCommands", "backend", "privateTmp", "gitConfig", "required":
		return true
	}
	return false
}
