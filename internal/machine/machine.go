// Package machine reads the host's own network configuration.
package machine

import (
	"bufio"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jail-sandbox/jail/internal/hostname"
)

// A Network is what the machine's configuration said a moment ago.
type Network struct {
	// Addresses are those of its interfaces.
	Addresses []netip.Addr
	// Hosts is the hosts file, in its order.
	Hosts []Host
	// Search and Dots are resolv.conf's search list and ndots.
	Search []string
	Dots   int
	Name   string
}

// A Host is one name in the hosts file.
type Host struct {
	Name    string
	Address netip.Addr
}

// Watch returns a function that gives the current configuration, reading it
// at most once every few seconds.
func Watch() func() *Network {
	var mu sync.Mutex
	var current *Network
	var readAt time.Time
	return func() *Network {
		mu.Lock()
		defer mu.Unlock()
		if current == nil || time.Since(readAt) > 5*time.Second {
			current, readAt = read(), time.Now()
		}
		return current
	}
}

func read() *Network {
	n := &Network{Dots: 1}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			n.Addresses = append(n.Addresses, prefix.Addr().Unmap())
		}
	}
	withFile("/etc/hosts", n.readHosts)
	withFile("/etc/resolv.conf", n.readResolver)
	name, _ := os.Hostname()
	n.Name, _ = hostname.Normalize(name)
	return n
}

func withFile(path string, use func(io.Reader)) {
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		use(file)
	}
}

func eachEntry(file io.Reader, use func(key string, values []string)) {
	for lines := bufio.NewScanner(file); lines.Scan(); {
		line, _, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "\ufeff"), "#")
		if fields := strings.Fields(line); len(fields) > 1 {
			use(fields[0], fields[1:])
		}
	}
}

func (n *Network) readHosts(file io.Reader) {
	eachEntry(file, func(key string, names []string) {
		address, err := netip.ParseAddr(key)
		// Block lists map thousands of names to nowhere.
		if err != nil || address.IsUnspecified() {
			return
		}
		for _, name := range normalised(names) {
			n.Hosts = append(n.Hosts, Host{name, address.WithZone("").Unmap()})
		}
	})
}

func (n *Network) readResolver(file io.Reader) {
	eachEntry(file, func(key string, values []string) {
		switch key {
		case "search", "domain":
			n.Search = normalised(values)
		case "options":
			for _, option := range values {
				if dots, ok := strings.CutPrefix(option, "ndots:"); ok {
					n.Dots, _ = strconv.Atoi(dots)
				}
			}
		}
	})
}

func normalised(names []string) []string {
	for i, name := range names {
		names[i], _ = hostname.Normalize(name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
