package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/builtin"
	"github.com/jail-sandbox/jail/internal/jsonc"
)

const (
	managedFile  = "/etc/jail/settings.json"
	settingsName = "settings.json"
	policyName   = "policies/default.yaml"
)

// readLayers reads and merges the layers, strongest first.
func (l *loader) readLayers() error {
	if err := l.readTrusted(l.options.ManagedFile, rankManaged); err != nil {
		return err
	}
	if key, err := jsonc.Check(&l.options.Flags, checkValue); err != nil {
		return fmt.Errorf("%s: %w", flagFor(key), err)
	}
	l.addLayer(Layer{Source: sourceFlags, Settings: l.options.Flags, rank: rankFlags, dir: l.workspace, fileDir: l.workspace})
	if err := l.readTrusted(cmp.Or(l.options.SettingsFile, l.getenv("JAIL_SETTINGS")), rankNamed); err != nil {
		return err
	}
	if err := l.readTrusted(l.policy.userFile, rankUser); err != nil {
		return err
	}
	merged, defaults := &l.policy.merged, defaultSettings()
	for i := range l.policy.layers {
		merged.underlay(&l.policy.layers[i].Settings, l.policy.layers[i].Source)
	}
	merged.underlay(&defaults, sourceBuiltIn)
	merged.AutoMode.API = cmp.Or(merged.AutoMode.API, defaults.AutoMode.API)
	l.applyModeSwitches()
	return l.readProjects()
}

// flagFor names the flag that sets a key.
func flagFor(key jsonc.Key) string {
	for _, pair := range [...][2]string{
		{"profiles", "profile"}, {"defaultMode", "mode"}, {"backend", "backend"}, {"processes", "max-procs"},
		{"allowWrite", "allow-write"}, {"denyWrite", "deny-write"}, {"allowRead", "allow-read"}, {"denyRead", "deny-read"},
		{"allowedDomains", "allow-domain"}, {"deniedDomains", "deny-domain"}, {"allowUnixSockets", "allow-unix-socket"},
		{"keep", "keep-env"}, {"set", "env"}, {"allow", "allow"}, {"ask", "ask"}, {"deny", "deny"},
	} {
		if slices.Contains(key, pair[0]) {
			return "--" + pair[1]
		}
	}
	return key.String()
}

func (l *loader) readTrusted(path string, rank rank) error {
	if path == "" {
		return nil
	}
	layer := Layer{Source: path, rank: rank, dir: l.workspace, fileDir: l.workspace}
	var file *node
	if !isDescriptorPath(path) {
		from, rest, err := l.start(l.dir, path)
		if err != nil {
			return err
		}
		dir, name := filepath.Split(rest)
		layer.fileDir = l.tree.pin(from, dir)
		layer.Source = filepath.Join(layer.fileDir.path, name)
		file = l.protectOwn(layer.fileDir, name)
		l.findPolicyFile(layer.fileDir, true)
	}
	data, err := readNamedFile(layer.Source)
	switch {
	case isMissing(err) && rank != rankNamed:
		return nil
	case errors.Is(err, fs.ErrPermission) && rank == rankUser && file.missing && !canWrite(l.policy.home):
		// HOME is someone else's, as after su, so no settings there are ours.
		return nil
	case errors.Is(err, fs.ErrPermission) && l.getenv("JAIL_ACTIVE") != "":
		// An outer jail hides a file that holds a password, and enforces it.
		l.warn("%v; going on without it", err)
		return nil
	case err != nil:
		return err
	}
	parsed, err := parseSettings(layer.Source, data)
	if err != nil {
		return err
	}
	l.policy.warnings = append(l.policy.warnings, parsed.warnings...)
	if file != nil && hasPassword(parsed.settings.Sandbox.Network.UpstreamProxy) {
		l.tree.mark(file).secret = &originProxyPassword
	}
	layer.Settings = parsed.settings
	l.addLayer(layer)
	return nil
}

func hasPassword(proxy string) bool {
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	return err == nil && parsed.User != nil
}

func (l *loader) findPolicyFile(dir *node, trusted bool) {
	file := l.protectOwn(dir, policyName)
	if !file.missing && !slices.ContainsFunc(l.policy.policyFiles, func(known PolicyFile) bool { return known.Path == file.path }) {
		l.policy.policyFiles = append(l.policy.policyFiles, PolicyFile{file.path, trusted})
	}
}

// addLayer adds a trusted layer, and below it the profiles that it names.
func (l *loader) addLayer(layer Layer) {
	if l.hasLayer(layer.Source) {
		return
	}
	l.policy.layers = append(l.policy.layers, layer)
	for _, name := range layer.Settings.Profiles {
		// The name has been checked, and tests check the files.
		profile, _ := builtin.Lookup(name)
		parsed, _ := parseSettings(name, []byte(profile.Text))
		l.addLayer(Layer{"profile " + name, parsed.settings, layer.rank, l.workspace, l.workspace})
	}
}

func (l *loader) hasLayer(source string) bool {
	return slices.ContainsFunc(l.policy.layers, func(known Layer) bool { return known.Source == source })
}

// applyModeSwitches replaces a disabled mode with the next layer's. Auto mode
// becomes strict, so that a person answers in the classifier's place.
func (l *loader) applyModeSwitches() {
	permissions := &l.policy.merged.Permissions
	refused := permissions.DefaultMode
	if refused == ModeBypass && permissions.DisableBypassPermissionsMode {
		permissions.DefaultMode = ModeDefault
		for _, layer := range slices.Backward(l.policy.layers) {
			if mode := layer.Settings.Permissions.DefaultMode.canonical(); mode != "" && mode != ModeBypass {
				permissions.DefaultMode = mode
			}
		}
		l.warn("bypassPermissions mode is turned off by permissions.disableBypassPermissionsMode in %s; using %s mode",
			l.sourceOf(func(p *Permissions) Switch { return p.DisableBypassPermissionsMode }).Source, permissions.DefaultMode)
	}
	if permissions.DefaultMode == ModeAuto && permissions.DisableAutoMode {
		permissions.DefaultMode = ModeStrict
		l.warn("auto mode is turned off by permissions.disableAutoMode in %s; using strict mode",
			l.sourceOf(func(p *Permissions) Switch { return p.DisableAutoMode }).Source)
	}
}

// sourceOf returns the strongest layer that passes a test, or an empty one.
func (l *loader) sourceOf(isSet func(*Permissions) Switch) Layer {
	for i := range l.policy.layers {
		if isSet(&l.policy.layers[i].Settings.Permissions) {
			return l.policy.layers[i]
		}
	}
	return Layer{}
}
