package sbpl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Operation is something that Seatbelt checks, or a wildcard for several.
type Operation string

// The operations that tests ask about.
const (
	ReadData     Operation = "file-read-data"
	ReadMetadata Operation = "file-read-metadata"
	WriteData    Operation = "file-write-data"
	Create       Operation = "file-write-create"
	Unlink       Operation = "file-write-unlink"
	WriteMode    Operation = "file-write-mode"
	Link         Operation = "file-link"
	Clone        Operation = "file-clone"
	Ioctl        Operation = "file-ioctl"
	Outbound     Operation = "network-outbound"
	Inbound      Operation = "network-inbound"
	Bind         Operation = "network-bind"
	Signal       Operation = "signal"
	MachLookup   Operation = "mach-lookup"
	SysctlRead   Operation = "sysctl-read"
)

// Each of these is in Apple's profiles, or in those of other sandboxes that run
// on macOS.
var published = []Operation{
	"default", "file-read*", ReadData, ReadMetadata, "file-write*", WriteData, Create, Unlink, WriteMode, Link, Clone, Ioctl,
	Outbound, Inbound, Bind, Signal, MachLookup, SysctlRead, "sysctl-write", "system-socket", "system-fcntl",
	"process-exec", "process-fork", "process-info*", "mach-priv-task-port", "ipc-posix-sem", "ipc-posix-shm", "pseudo-tty",
}

// A Request is one check. Fields that don't apply to its operation are empty.
type Request struct {
	Operation Operation
	// Path is a file or a Unix socket, as the kernel names it.
	Path string
	// VnodeType is DIRECTORY, REGULAR-FILE, SYMLINK, ...
	VnodeType string
	// Protocol is tcp or udp, and Address is such as "localhost:80".
	Protocol, Address string
	// Name is a Mach service, a sysctl, an ioctl or a signal's target.
	Name string
}

// A Profile is a parsed profile.
type Profile struct {
	rules map[Operation][]rule
}

type rule struct {
	allows  bool
	matches matcher
}

func compile(forms []node, params map[string]string) (*Profile, error) {
	if len(forms) == 0 || forms[0].String() != "[version 1]" {
		return nil, errors.New("a profile starts with (version 1)")
	}
	profile := &Profile{rules: map[Operation][]rule{}}
	for _, form := range forms[1:] {
		if form.head() != "allow" && form.head() != "deny" {
			return nil, fmt.Errorf("%v is no rule", form)
		}
		operations := form.list[1:]
		r := rule{allows: form.head() == "allow", matches: func(Request) bool { return true }}
		if first := slices.IndexFunc(operations, func(n node) bool { return n.list != nil }); first >= 0 {
			filters, err := compileFilters(operations[first:], params)
			if err != nil {
				return nil, err
			}
			operations, r.matches = operations[:first], anyOf(filters)
		}
		for _, name := range operations {
			operation := Operation(name.text)
			if !slices.Contains(published, operation) {
				return nil, fmt.Errorf("unknown operation %q", operation)
			}
			profile.rules[operation] = append(profile.rules[operation], r)
		}
	}
	return profile, nil
}

// Allows evaluates a request. The last matching rule for its own operation
// decides, else the last for its wildcard, else the default.
func (p *Profile) Allows(request Request) bool {
	own := string(request.Operation)
	wildcard := own[:max(strings.LastIndex(own, "-"), 0)] + "*"
	for _, operation := range []Operation{request.Operation, Operation(wildcard), "default"} {
		for _, r := range slices.Backward(p.rules[operation]) {
			if r.matches(request) {
				return r.allows
			}
		}
	}
	return false
}

// KernelPath returns a path that is free of symlinks as macOS would name it.
func KernelPath(path string) string {
	for _, alias := range []string{"/tmp/", "/var/", "/etc/"} {
		if strings.HasPrefix(path+"/", alias) {
			return "/private" + path
		}
	}
	return path
}
