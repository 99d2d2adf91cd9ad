package explain

import (
	"path"
	"strings"
)

// SocketPower says what a Unix socket hands over if that amounts to full
// access, and is otherwise "". It goes by the names that such sockets have.
func SocketPower(socket string) string {
	for _, known := range [...]struct{ patterns, power string }{
		{
			"docker*.sock docker.socket podman*.sock containerd*.sock* crio.sock cri-dockerd.sock buildkitd.sock " +
				"lxd/unix.socket incus/unix.socket libvirt-sock virtqemud-sock",
			"start a container or machine that mounts any of the host's files",
		},
		{"system_bus_socket user/*/bus systemd/private snapd.socket", "start services outside the sandbox"},
		{"tmux-*/* screen/S-*/* .X11-unix/X*", "type into your other terminals"},
		{"ssh-*/agent.* ssh-agent.sock* keyring/ssh S.gpg-agent* .ssh/agent/*", "sign in as you with your keys"},
	} {
		for pattern := range strings.FieldsSeq(known.patterns) {
			components := strings.Split(socket, "/")
			tail := components[max(0, len(components)-strings.Count(pattern, "/")-1):]
			if matched, _ := path.Match(pattern, strings.Join(tail, "/")); matched {
				return known.power
			}
		}
	}
	return ""
}
