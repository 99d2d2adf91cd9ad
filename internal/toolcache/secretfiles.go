package toolcache

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/profiles"
)

// secretFiles steers tools away from credential files that they open unasked,
// since some give up when the read is refused.
func (c *Caches) secretFiles() {
	if c.isHidden(c.location("NETRC", ".netrc")) {
		c.set("NETRC", os.DevNull)
	}
	if npmrc := c.location("npm_config_userconfig", ".npmrc"); c.isHidden(npmrc) {
		c.replaceNpmrc(npmrc)
	}
	configs := c.location("XDG_CONFIG_HOME", ".config")
	if c.get("GH_CONFIG_DIR") == "" && c.isHidden(below(configs, "gh")) {
		c.set("GH_CONFIG_DIR", c.private("gh"))
	}
	// Chromium crashes without a folder for crash reports, even when headless.
	c.redirect("CHROME_CONFIG_HOME", c.location("CHROME_CONFIG_HOME", ".config"), "chromium")
}

func (c *Caches) isHidden(path string) bool { return exists(path) && !c.isReadable(path) }

// replaceNpmrc gives npm the user's registries and switches, and nothing else.
func (c *Caches) replaceNpmrc(npmrc string) {
	var public strings.Builder
	if c.policy.Read(c.policy.Resolve(npmrc)).Ground == profiles.SecretStore {
		for _, line := range lines(npmrc) {
			key, value, _ := strings.Cut(line, "=")
			if key, value = strings.TrimSpace(key), npmValue(value); isPublicNpmSetting(key, value) {
				public.WriteString(key + "=" + value + "\n")
			}
		}
	}
	if public.Len() == 0 {
		c.set("npm_config_userconfig", os.DevNull)
		return
	}
	if !c.holds("npm/npmrc", public.String()) {
		c.lend("npm", func(l *lender) { l.write("npmrc", strings.NewReader(public.String())) })
	}
	c.set("npm_config_userconfig", c.private("npm/npmrc"))
}

func npmValue(text string) string {
	return strings.Trim(text[:strings.IndexAny(text+";", ";#")], " \t\"'")
}

func isPublicNpmSetting(key, value string) bool {
	if key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
		return isPublicURL(value)
	}
	return (value == "true" || value == "false") && slices.Contains([]string{
		"audit", "engine-strict", "fund", "ignore-scripts", "legacy-peer-deps", "package-lock",
		"prefer-offline", "progress", "save-exact", "strict-ssl", "update-notifier",
	}, key)
}

func isPublicURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.User == nil && address.RawQuery == "" &&
		!slices.ContainsFunc(strings.Split(address.Path, "/"), mayBeToken) && credential.Mask(text) == text
}

// mayBeToken errs towards yes: some registries take a token as part of the path.
func mayBeToken(segment string) bool {
	return len(segment) >= 16 && (strings.ContainsAny(segment, "0123456789") || segment != strings.ToLower(segment))
}
