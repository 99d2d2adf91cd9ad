package builtin

// SystemSecrets are the secret stores outside any home directory.
var SystemSecrets = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/master.passwd", "/etc/security/opasswd",
	"/etc/sudoers", "/etc/sudoers.d", "/etc/krb5.keytab", "/etc/ssl/private", "/etc/pki/tls/private",
	"/etc/ssh/ssh_host_rsa_key", "/etc/ssh/ssh_host_ecdsa_key", "/etc/ssh/ssh_host_ed25519_key",
	"/etc/wireguard", "/etc/NetworkManager/system-connections", "/etc/kubernetes", "/etc/rancher",
	"/run/secrets", "/run/credentials", "/Library/Keychains/System.keychain",
}
