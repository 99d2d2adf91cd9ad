package toolcache

import (
	"bytes"
	"encoding/xml"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/profiles"
)

// mavenSettings is the part of settings.xml that is not meant for passwords.
type mavenSettings struct {
	XMLName    xml.Name      `xml:"settings"`
	Repository string        `xml:"localRepository,omitempty"`
	Mirrors    []mavenMirror `xml:"mirrors>mirror"`
}

type mavenMirror struct {
	ID  string `xml:"id"`
	URL string `xml:"url"`
	Of  string `xml:"mirrorOf"`
}

// readMavenSettings returns nothing for a file that is missing or malformed.
func readMavenSettings(path string) mavenSettings {
	content, err := readSmall(path)
	if err != nil {
		return mavenSettings{}
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(content, nil)))
	// What we keep is ASCII, which the usual encodings agree on.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var settings mavenSettings
	if decoder.Decode(&settings) != nil {
		return mavenSettings{}
	}
	return settings
}

func (s mavenSettings) repository(home string) string {
	if dir := strings.Replace(strings.TrimSpace(s.Repository), "${user.home}", home, 1); filepath.IsAbs(dir) {
		return dir
	}
	return ""
}

// replaceMavenSettings gives Maven, which stops at an unreadable settings.xml,
// a home with the user's mirrors and toolchains.
func (c *Caches) replaceMavenSettings(m2 string, users mavenSettings) {
	var public mavenSettings
	if c.policy.Read(c.policy.Resolve(filepath.Join(m2, "settings.xml"))).Ground == profiles.SecretStore {
		public.Mirrors = slices.DeleteFunc(users.Mirrors, func(m mavenMirror) bool { return !isPublicURL(strings.TrimSpace(m.URL)) })
	}
	const name = "home/.m2/settings.xml"
	if content, err := xml.Marshal(public); err == nil && !c.holds("maven/"+name, string(content)) {
		c.lend("maven", func(l *lender) {
			l.write(name, bytes.NewReader(content))
			l.link(filepath.Join(m2, "toolchains.xml"), "home/.m2/toolchains.xml")
		})
	}
	c.addMavenOption(javaHome + c.private("maven/home"))
}
