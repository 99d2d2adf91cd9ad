package profiles

// The built-in lists. A path that starts with .config/, .local/share/,
// .local/state/ or .cache/ also counts below the matching XDG variable.

// homeSecrets are the secret stores in a home directory.
var homeSecrets = []string{
	// Keys, key rings and password managers.
	".ssh", ".gnupg", ".pki", ".password-store", ".1password", ".age", ".sigstore", ".keychain",
	".config/op", ".config/1Password", ".config/Bitwarden", ".config/Bitwarden CLI", ".config/keepassxc",
	".config/age", ".config/sops", ".local/share/keyrings", ".local/share/kwalletd", ".local/share/python_keyring",
	".local/share/gopass", ".local/share/mkcert", ".Xauthority", ".ICEauthority",
	// Clouds and clusters.
	".aws", ".azure", ".kube", ".oci", ".aliyun", ".boto", ".s3cfg", ".gsutil", ".vault-token", ".databrickscfg",
	".terraformrc", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".fly/config.yml",
	".cloudflared", ".wrangler/config", ".mc/config.json", ".talos", ".docker/config.json", ".dockercfg",
	".config/gcloud", ".config/doctl", ".config/hcloud", ".config/rclone", ".config/openstack", ".config/argocd",
	".config/netlify", ".config/.wrangler", ".config/stripe", ".config/configstore/firebase-tools.json",
	".config/containers/auth.json", ".config/helm/registry", ".config/helm/repositories.yaml",
	".local/share/com.vercel.cli",
	// Forges.
	".netrc", ".authinfo", ".git-credentials", ".git-credential-cache", ".subversion/auth", ".config/git/credentials",
	".cache/git/credential", ".config/gh", ".config/hub", ".config/glab-cli", ".config/github-copilot",
	// Package registries.
	".npmrc", ".yarnrc.yml", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
	".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties", ".ivy2/.credentials",
	".sbt/.credentials", ".composer/auth.json", ".hex/hex.config", ".huggingface", ".kaggle", ".sentryclirc",
	".config/composer/auth.json", ".config/pypoetry/auth.toml", ".local/share/gem/credentials",
	".local/share/uv/credentials", ".cache/huggingface/token", ".cache/huggingface/stored_tokens",
	// Databases.
	".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".dbt/profiles.yml", ".snowflake",
	// Coding agents.
	".claude.json", ".claude/.credentials.json", ".claude/ide", ".codex/auth.json", ".gemini/oauth_creds.json",
	".gemini/.env", ".gemini/mcp-oauth-tokens.json", ".local/share/opencode/auth.json",
	// Histories, where typed passwords end up.
	".bash_history", ".zsh_history", ".psql_history", ".mysql_history", ".local/share/fish/fish_history",
	".local/share/atuin",
	// Browsers, mail and chat.
	".mozilla", ".librewolf", ".thunderbird", ".var/app", "snap/firefox", "snap/chromium",
	".config/mozilla", ".config/google-chrome", ".config/google-chrome-beta", ".config/google-chrome-unstable",
	".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge", ".config/vivaldi", ".config/opera",
	".config/Slack", ".config/discord", ".config/Signal",
	// Wallets.
	".bitcoin", ".electrum", ".ethereum/keystore", ".foundry/keystores", ".config/solana",
	// macOS.
	"Library/Keychains", "Library/Cookies", "Library/Safari", "Library/Mail", "Library/Messages",
	"Library/Containers/com.apple.Safari", "Library/Application Support/Google/Chrome",
	"Library/Application Support/Chromium", "Library/Application Support/Firefox",
	"Library/Application Support/BraveSoftware", "Library/Application Support/Microsoft Edge",
	"Library/Application Support/Arc", "Library/Application Support/1Password", "Library/Application Support/Slack",
}

// linkedStores are the stores whose files dotfile managers link one by one.
var linkedStores = []string{".ssh", ".aws", ".gnupg", ".kube", ".config/gh"}

// A relocation is a variable that names a file or folder, and a path below it.
type relocation struct{ variable, below string }

// relocatedSecrets are the variables with which tools move their credentials.
var relocatedSecrets = []relocation{
	{"GNUPGHOME", ""}, {"PASSWORD_STORE_DIR", ""}, {"SOPS_AGE_KEY_FILE", ""}, {"XAUTHORITY", ""}, {"NETRC", ""},
	{"AWS_SHARED_CREDENTIALS_FILE", ""}, {"AWS_WEB_IDENTITY_TOKEN_FILE", ""}, {"AZURE_CONFIG_DIR", ""},
	{"AZURE_FEDERATED_TOKEN_FILE", ""}, {"CLOUDSDK_CONFIG", ""}, {"GOOGLE_APPLICATION_CREDENTIALS", ""},
	{"KUBECONFIG", ""}, {"DOCKER_CONFIG", "config.json"}, {"REGISTRY_AUTH_FILE", ""}, {"GH_CONFIG_DIR", ""},
	{"CARGO_HOME", "credentials"}, {"CARGO_HOME", "credentials.toml"}, {"PGPASSFILE", ""}, {"HF_HOME", "token"},
	{"CLAUDE_CONFIG_DIR", ".credentials.json"}, {"CODEX_HOME", "auth.json"}, {"CREDENTIALS_DIRECTORY", ""},
	{"XDG_RUNTIME_DIR", "containers/auth.json"}, {"XDG_RUNTIME_DIR", "keyring"}, {"XDG_RUNTIME_DIR", "gnupg"},
}

// homeProtected is what runs by itself from a home directory.
var homeProtected = []string{
	// Shells and logins.
	".profile", ".bashrc", ".bashrc.d", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".zshenv",
	".zprofile", ".zshrc", ".zlogin", ".zlogout", ".oh-my-zsh", ".cshrc", ".tcshrc", ".kshrc", ".inputrc",
	".pam_environment", ".xprofile", ".xinitrc", ".xsession", ".tmux.conf", ".cargo/env",
	".config/fish", ".config/zsh", ".config/nushell", ".config/tmux", ".config/direnv", ".config/mise",
	".local/share/direnv",
	// Started by the session, or found first on PATH.
	".config/autostart", ".config/systemd", ".config/environment.d", ".local/share/systemd",
	".local/share/applications", "Library/LaunchAgents", ".local/bin",
	// Git and editors.
	".gitconfig", ".config/git", ".vimrc", ".vim", ".emacs", ".emacs.d", ".vscode", ".vscode-server", ".gdbinit",
	".config/nvim", ".config/Code", ".config/Cursor", ".config/zed",
	// Coding agents.
	".claude", ".codex", ".gemini", ".cursor", ".cusp", ".config/opencode",
}

// relocatedProtected are the variables with which tools move their start-up files.
var relocatedProtected = []relocation{
	{"BASH_ENV", ""}, {"ENV", ""}, {"ZDOTDIR", ".zshenv"}, {"ZDOTDIR", ".zprofile"}, {"ZDOTDIR", ".zshrc"},
	{"ZDOTDIR", ".zlogin"}, {"PYTHONSTARTUP", ""}, {"GIT_CONFIG_GLOBAL", ""}, {"GIT_TEMPLATE_DIR", ""},
	{"CLAUDE_CONFIG_DIR", ""}, {"CLAUDE_ENV_FILE", ""}, {"CODEX_HOME", ""}, {"GITHUB_ENV", ""}, {"GITHUB_PATH", ""},
}

// A nameGroup is a set of names that are protected at any depth, for one reason.
type nameGroup struct {
	origin origin
	names  []string
}

var toolingNames = [...]nameGroup{
	{origin{rule: "protected path: agent configuration", source: sourceBuiltIn, ground: ProtectedTooling}, []string{
		".jail", ".cusp", ".claude", ".claude.json", ".codex", ".gemini", ".cursor", ".mcp.json", ".agents", ".opencode",
		"opencode.json", "opencode.jsonc", ".windsurf", ".continue", ".roo", ".kiro", ".amazonq", ".qwen", ".aider.conf.yml",
	}},
	{origin{rule: "protected path: editor configuration", source: sourceBuiltIn, ground: ProtectedTooling}, []string{
		".vscode", ".idea", ".zed", ".fleet", ".helix", ".devcontainer", ".devcontainer.json", ".vimrc", ".exrc",
		".nvimrc", ".nvim.lua", ".lazy.lua", ".dir-locals.el",
	}},
	{origin{rule: "protected path: shell startup file", source: sourceBuiltIn, ground: ProtectedTooling}, []string{
		".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".zshenv", ".zprofile",
		".zshrc", ".zlogin", ".zlogout", ".cshrc", ".tcshrc", ".kshrc",
	}},
	{origin{rule: "protected path: configuration that runs code", source: sourceBuiltIn, ground: ProtectedTooling}, []string{
		".envrc", ".direnv", ".autoenv", ".mise.toml", "mise.toml", ".mise.local.toml", "mise.local.toml", ".gitconfig",
		".ripgreprc", ".gdbinit", ".lldbinit", ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml",
		".lefthook.yml", "lefthook-local.yml",
	}},
}

// gitNames are the protected names of a repository, for back ends that match
// by name. [Policy.Write] also knows those of submodules and linked worktrees.
var gitNames = []string{".git/hooks", ".git/config", ".git/config.worktree", ".git/commondir"}

var dependencyFolders = []string{"node_modules", "vendor", "site-packages", "dist-packages", "bower_components", "Pods"}

// devices can be read and written; the rest of /dev can't.
var devices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts",
	"/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr",
}

// systemFolders stay readable when reads outside the workspace are blocked,
// because no program starts without them.
var systemFolders = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/usr", "/etc", "/etc/resolv.conf", "/opt", "/proc", "/sys",
	"/nix", "/gnu", "/snap", "/run/current-system", "/System", "/Library", "/Applications", "/private/var/db",
}
