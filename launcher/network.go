package launcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/explain"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/portshare"
	"github.com/jail-sandbox/jail/internal/runca"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/netproxy"
	"github.com/jail-sandbox/jail/profiles"
)

type networkConfig struct {
	Policy  *profiles.Policy
	Session string
	// Environ is the caller's, unscrubbed.
	Environ  []string
	Ask      func(ctx context.Context, host string, port uint16) bool
	Askable  func(host string) bool
	Observe  func(netproxy.Connection)
	Observer sandbox.Observer
}

// runNetwork is one run's way out, and the ways in to its servers.
type runNetwork struct {
	*netproxy.Server
	ports     *portshare.Ports
	published []uint16
	// bundle is nil unless the command has further authorities to trust.
	bundle *runca.Bundle
}

var _ sandbox.Network = (*runNetwork)(nil)

func openNetwork(config networkConfig) (*runNetwork, error) {
	policy := config.Policy
	session, published := config.Session, slices.Compact(slices.Sorted(slices.Values(policy.Settings().Sandbox.Network.PublishPorts)))
	if policy.Mode() == profiles.ModePlan {
		// Another run's server could pass connections on.
		session, published = "", nil
	}
	for _, port := range published {
		if err := portshare.CheckFree(port); err != nil {
			return nil, err
		}
	}
	n := &runNetwork{published: published}
	n.ports = portshare.New(policy.DataDir(), session, func(err error) { config.Observer.Notice(err.Error()) })
	n.Server = netproxy.New(netproxy.Config{
		Policy: policy, Environ: config.Environ, Ask: config.Ask, Askable: config.Askable, Observe: config.observe, Loopback: n.ports,
	})
	authorities, err := n.Authorities()
	if err == nil && len(authorities) > 0 {
		if n.bundle, err = runca.WriteBundle(policy.CacheDir(), authorities, config.Environ); err != nil {
			err = fmt.Errorf("cannot write the certificates that the command must trust: %w; set XDG_CACHE_HOME to a writable folder", err)
		}
	}
	if err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

func (config networkConfig) observe(c netproxy.Connection) {
	config.Observe(c)
	if c.Blocked != "" {
		config.Observer.Denied(sandbox.Denial{Kind: sandbox.KindConnect, Target: c.Target(), Rule: c.Rule, Fix: c.Fix})
	} else if errors.Is(c.Err, netproxy.ErrSetup) {
		config.Observer.Notice(c.Target() + ": " + c.Err.Error())
	}
}

// environment adds the placeholders of secrets and the certificates to trust.
func (n *runNetwork) environment(env []string) []string {
	entries := n.Placeholders()
	if n.bundle != nil {
		entries = append(entries, n.bundle.Variables(env)...)
	}
	if runtime.GOOS == "darwin" {
		// Seatbelt cannot capture a direct connection.
		entries = append(entries, "NODE_USE_ENV_PROXY=1")
	}
	for _, entry := range entries {
		prefix := entry[:strings.IndexByte(entry, '=')+1]
		env = append(slices.DeleteFunc(env, func(old string) bool { return replaces(prefix, old) }), entry)
	}
	return env
}

// replaces allows for npm, which reads its variables in either case.
func replaces(prefix, entry string) bool {
	return strings.HasPrefix(entry, prefix) || strings.HasPrefix(prefix, "npm_") && strings.HasPrefix(strings.ToLower(entry), prefix)
}

func (n *runNetwork) started(process sandbox.Process) error {
	n.ports.Started(process.Dial)
	if !process.Mechanisms().Namespaces {
		// The run's loopback is the host's.
		return nil
	}
	for _, port := range n.published {
		if err := n.ports.Publish(port); err != nil {
			return err
		}
	}
	return nil
}

func (n *runNetwork) close() {
	n.Close()
	n.ports.Close()
	if n.bundle != nil {
		n.bundle.Remove()
	}
}

func (r *run) openNetwork() (err error) {
	if r.network != nil {
		return nil
	}
	r.network, err = openNetwork(networkConfig{
		Policy: r.policy, Session: r.sandbox.config.Session, Environ: r.environ,
		Observe: r.journal.connection, Observer: networkObserver{&r.journal},
		Ask: func(ctx context.Context, host string, port uint16) bool {
			return r.sandbox.gate.Decide(ctx, gate.Action{Tool: gate.Connect, Host: host, Port: port}).Allowed()
		},
		Askable: func(string) bool { return r.sandbox.config.Session != "" || r.sandbox.canAsk() },
	})
	return err
}

func (r *run) closeNetwork() {
	if r.network != nil {
		r.network.close()
		r.network = nil
	}
}

// warnOfSockets looks into a granted folder too, and goes by both of a link's names.
func (r *run) warnOfSockets() {
	for _, granted := range r.policy.Files().UnixSockets {
		sockets := []string{granted}
		entries, _ := os.ReadDir(granted)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSocket {
				sockets = append(sockets, filepath.Join(granted, entry.Name()))
			}
		}
		for _, socket := range sockets {
			if power := explain.SocketPower(socket); power != "" {
				r.journal.Notice(fmt.Sprintf("the socket %s amounts to full access: it lets the command %s", display.ShellQuote(socket), power))
			}
		}
	}
}
