package profiles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/hostname"
)

// rank orders the layers, strongest first.
type rank uint8

const (
	rankManaged rank = iota
	rankFlags
	rankNamed
	rankUser
	rankProject
)

const (
	sourceBuiltIn = "built-in"
	sourceFlags   = "flags"
)

func defaultSettings() Settings {
	return Settings{
		Sandbox: Sandbox{
			Enabled: new(true), FailIfUnavailable: new(true), AllowUnsandboxedCommands: new(true), Backend: "auto",
			Filesystem: Filesystem{PrivateTmp: new(false), Supervise: new(true), GitConfig: GitConfigInertKeys},
		},
		Permissions: Permissions{DefaultMode: ModeDefault},
		AutoMode:    AutoMode{API: "openai"},
		Governance:  Governance{Injection: InjectionBlock},
		Audit:       Audit{Required: new(false)},
		Remote:      Remote{Terminal: new(false)},
	}
}

// underlay adds a weaker layer: its lists add up, and its single values count
// only where s has none.
func (s *Settings) underlay(weaker *Settings, source string) {
	s.Profiles = append(s.Profiles, weaker.Profiles...)
	s.Sandbox.underlay(&weaker.Sandbox, source)
	s.Permissions.underlay(&weaker.Permissions)
	for _, secret := range weaker.Secrets {
		if !slices.ContainsFunc(s.Secrets, func(known Secret) bool { return known.Name == secret.Name }) {
			s.Secrets = append(s.Secrets, secret)
		}
	}
	for event, matchers := range weaker.Hooks {
		if s.Hooks == nil {
			s.Hooks = map[string][]HookMatcher{}
		}
		for _, matcher := range matchers {
			matcher.Source = source
			s.Hooks[event] = append(s.Hooks[event], matcher)
		}
	}
	for _, agent := range weaker.Agents {
		if agent.TrustScore != nil && s.agentIndex(agent.Name) < 0 {
			s.Agents = append(s.Agents, agent)
		}
	}
	// The classifier comes whole from one layer, so that one layer's key is
	// never sent to another layer's URL.
	s.AutoMode = cmp.Or(s.AutoMode, weaker.AutoMode)
	s.Governance = cmp.Or(s.Governance, weaker.Governance)
	s.Audit = cmp.Or(s.Audit, weaker.Audit)
	s.Remote = cmp.Or(s.Remote, weaker.Remote)
}

func (s *Settings) agentIndex(name string) int {
	return slices.IndexFunc(s.Agents, func(known Agent) bool { return sameAgent(known.Name, name) })
}

func sameAgent(a, b string) bool { return strings.EqualFold(a, b) }

func (s *Sandbox) underlay(weaker *Sandbox, source string) {
	s.Enabled = cmp.Or(s.Enabled, weaker.Enabled)
	s.FailIfUnavailable = cmp.Or(s.FailIfUnavailable, weaker.FailIfUnavailable)
	s.Backend = cmp.Or(s.Backend, weaker.Backend)
	s.AllowUnsandboxedCommands = cmp.Or(s.AllowUnsandboxedCommands, weaker.AllowUnsandboxedCommands)
	s.ExcludedCommands = append(s.ExcludedCommands, weaker.ExcludedCommands...)
	s.Filesystem.underlay(&weaker.Filesystem)
	s.Network.underlay(&weaker.Network, source)
	s.Env.Keep = append(s.Env.Keep, weaker.Env.Keep...)
	s.Env.Remove = append(s.Env.Remove, weaker.Env.Remove...)
	for name, value := range weaker.Env.Set {
		setIfAbsent(&s.Env.Set, name, value)
	}
	s.Limits.Timeout = cmp.Or(s.Limits.Timeout, weaker.Limits.Timeout)
	s.Limits.Memory = cmp.Or(s.Limits.Memory, weaker.Limits.Memory)
	s.Limits.Processes = cmp.Or(s.Limits.Processes, weaker.Limits.Processes)
}

func (f *Filesystem) underlay(weaker *Filesystem) {
	f.AllowWrite = append(f.AllowWrite, weaker.AllowWrite...)
	f.DenyWrite = append(f.DenyWrite, weaker.DenyWrite...)
	f.AllowRead = append(f.AllowRead, weaker.AllowRead...)
	f.DenyRead = append(f.DenyRead, weaker.DenyRead...)
	f.PrivateTmp = cmp.Or(f.PrivateTmp, weaker.PrivateTmp)
	f.GitConfig = cmp.Or(f.GitConfig, weaker.GitConfig)
	f.Supervise = cmp.Or(f.Supervise, weaker.Supervise)
}

func (n *Network) underlay(weaker *Network, source string) {
	n.AllowedDomains = append(n.AllowedDomains, weaker.AllowedDomains...)
	n.DeniedDomains = append(n.DeniedDomains, weaker.DeniedDomains...)
	n.AllowLocalPorts = append(n.AllowLocalPorts, weaker.AllowLocalPorts...)
	for _, port := range weaker.PublishPorts {
		if !slices.Contains(n.PublishPorts, port) {
			n.PublishPorts = append(n.PublishPorts, port)
		}
	}
	n.AllowUnixSockets = append(n.AllowUnixSockets, weaker.AllowUnixSockets...)
	for name, address := range weaker.Hosts {
		// Both were checked when the layer was read.
		name, _ = hostname.Normalize(name)
		address, _ = hostname.Normalize(address)
		setIfAbsent(&n.Hosts, name, address)
	}
	n.UpstreamProxy = cmp.Or(n.UpstreamProxy, weaker.UpstreamProxy)
	n.CAFiles = append(n.CAFiles, weaker.CAFiles...)
	for _, rule := range weaker.RequestRules {
		rule.Source = source
		n.RequestRules = append(n.RequestRules, rule)
	}
}

func (p *Permissions) underlay(weaker *Permissions) {
	p.DefaultMode = cmp.Or(p.DefaultMode, weaker.DefaultMode.canonical())
	p.Allow = append(p.Allow, weaker.Allow...)
	p.Ask = append(p.Ask, weaker.Ask...)
	p.Deny = append(p.Deny, weaker.Deny...)
	p.AdditionalDirectories = append(p.AdditionalDirectories, weaker.AdditionalDirectories...)
	p.DisableBypassPermissionsMode = p.DisableBypassPermissionsMode || weaker.DisableBypassPermissionsMode
	p.DisableAutoMode = p.DisableAutoMode || weaker.DisableAutoMode
	p.BlockReadsOutsideWorkingDirectories = p.BlockReadsOutsideWorkingDirectories || weaker.BlockReadsOutsideWorkingDirectories
}

func (m Mode) canonical() Mode {
	if m == "acceptEdits" || m == "manual" {
		return ModeDefault
	}
	return m
}

func setIfAbsent(values *map[string]string, key, value string) {
	if *values == nil {
		*values = map[string]string{}
	}
	if _, present := (*values)[key]; !present {
		(*values)[key] = value
	}
}
