// Package credential recognises credentials by a variable's name or by their
// own shape.
package credential

import "strings"

// IsName reports whether a variable or option of that name usually holds a
// credential.
func IsName(name string) bool {
	name = strings.ToUpper(name)
	if isKnownName(name) {
		return true
	}
	found, previous, last := false, "", ""
	for rest := name; rest != ""; {
		word := rest
		if end := strings.IndexAny(rest, "_-.:/"); end >= 0 {
			word, rest = rest[:end], rest[end+1:]
		} else {
			rest = ""
		}
		if word = strings.TrimRight(word, "0123456789"); word != "" {
			previous, last = last, word
			found = found || isSecretWord(previous, word)
		}
	}
	return found && !describesSecret(last) || previous != "" && isSecretEnding(previous, last)
}

func isKnownName(name string) bool {
	switch name {
	case "BW_SESSION", "ACTIONS_ID_TOKEN_REQUEST_URL", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "DOCKER_AUTH_CONFIG", "KUBE_CONFIG_DATA", "KUBECONFIG_DATA",
		"IDENTITY_HEADER", "OTEL_EXPORTER_OTLP_HEADERS", "ANTHROPIC_CUSTOM_HEADERS", "SSHPASS", "REDISCLI_AUTH",
		"CSC_LINK", "SNAPCRAFT_STORE_CREDENTIALS", "TWILIO_ACCOUNT_SID", "PASS":
		return true
	}
	return strings.HasPrefix(name, "OP_SESSION_")
}

func isSecretWord(previous, word string) bool {
	for _, ending := range [...]string{
		"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "AUTHKEY", "MNEMONIC", "AUTHORIZATION",
	} {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	switch word {
	case "KEY", "KEYS":
		switch previous {
		case "API", "ACCESS", "PRIVATE", "SIGNING", "ENCRYPTION", "MASTER", "SSH", "DEPLOY", "ACCOUNT", "LICENSE":
			return true
		}
	case "JWT", "BEARER", "CREDS":
		return true
	case "STRING":
		return previous == "CONNECTION"
	}
	return false
}

// isSecretEnding covers the words that mean a credential only at the end of a
// longer name: DB_PASS, but not PASS_THROUGH.
func isSecretEnding(previous, word string) bool {
	switch word {
	case "KEY":
		switch previous {
		case "PUBLIC", "PUB", "PUBLISHABLE", "CACHE", "SORT", "PRIMARY", "PARTITION", "CONFIG", "PROJECT":
			return false
		}
		return true
	case "PWD":
		return previous != "OLD" && previous != "INIT" && previous != "ORIG" && previous != "ORIGINAL"
	case "AUTH":
		return previous != "ALWAYS" && previous != "NO" && previous != "SKIP" && previous != "DISABLE"
	case "PASS", "PW", "PAT", "DSN", "COOKIE", "WEBHOOK", "SALT", "OTP":
		return true
	}
	return word == "URL" && previous == "WEBHOOK"
}

// describesSecret covers the last words of names that say something about a
// credential, and don't hold one: TOKEN_LIMIT, PASSWORD_STORE_DIR.
func describesSecret(word string) bool {
	switch word {
	case "DIR", "LIMIT", "COUNT", "LENGTH", "SIZE", "TTL", "TIMEOUT", "EXPIRY", "EXPIRATION", "ENABLED", "DISABLED",
		"TYPE", "HELPER", "PROVIDER", "PROVIDERS", "BACKEND", "STORE", "BUDGET":
		return true
	}
	return false
}

// IsHandle reports whether a variable leads to a service of the host that acts
// with the user's authority, such as an SSH agent or a container engine.
func IsHandle(name string) bool {
	switch name {
	case "SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "SSH_ASKPASS_REQUIRE", "GIT_ASKPASS", "SUDO_ASKPASS",
		"GPG_AGENT_INFO", "GNOME_KEYRING_CONTROL", "GNOME_KEYRING_PID", "KRB5CCNAME", "KRB5_CLIENT_KTNAME",
		"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY", "CONTAINER_HOST",
		"CONTAINER_CONNECTION", "CONTAINER_SSHKEY", "CONTAINERD_ADDRESS", "BUILDKIT_HOST", "LIBVIRT_DEFAULT_URI",
		"KUBECONFIG", "DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XAUTHORITY", "ICEAUTHORITY", "SESSION_MANAGER",
		"SWAYSOCK", "I3SOCK", "NIRI_SOCKET", "HYPRLAND_INSTANCE_SIGNATURE", "PULSE_SERVER", "PIPEWIRE_REMOTE",
		"AT_SPI_BUS_ADDRESS", "NOTIFY_SOCKET", "CREDENTIALS_DIRECTORY", "WSL_INTEROP",
		"TMUX", "TMUX_PANE", "STY", "ZELLIJ", "ZELLIJ_SESSION_NAME", "KITTY_LISTEN_ON", "WEZTERM_UNIX_SOCKET",
		"ALACRITTY_SOCKET", "NVIM", "NVIM_LISTEN_ADDRESS", "EMACS_SOCKET_NAME", "EMACS_SERVER_FILE",
		"CLAUDE_CODE_SSE_PORT", "REMOTE_CONTAINERS_IPC", "REMOTE_CONTAINERS_SOCKETS", "IDENTITY_ENDPOINT", "MSI_ENDPOINT",
		"GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE":
		return true
	}
	return strings.HasPrefix(name, "DBUS_") || strings.HasPrefix(name, "VSCODE_GIT_") || strings.HasPrefix(name, "VSCODE_IPC_")
}
