package toolcache

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
)

const (
	mavenRepository = "-Dmaven.repo.local="
	javaHome        = "-Duser.home="
)

func (c *Caches) maven() {
	m2 := below(cmp.Or(c.mavenOption(javaHome), c.policy.Home()), ".m2")
	settings := readMavenSettings(below(m2, "settings.xml"))
	users := cmp.Or(c.mavenOption(mavenRepository), settings.repository(filepath.Dir(m2)), below(m2, "repository"))
	replaced := c.isHidden(below(m2, "settings.xml"))
	if replaced {
		c.replaceMavenSettings(m2, settings)
	}
	if c.isUsable(users) {
		if replaced {
			c.addMavenOption(mavenRepository + users) // or it would follow the new home
		}
		return
	}
	c.addMavenOption(mavenRepository + c.private("maven/repository"))
	lend := func(l *lender) { l.mirror(users, "repository", mavenMethod) }
	c.loans = append(c.loans, loan{"maven", "pom.xml", lend})

	// Once its repository exists, Maven looks in it before it writes. A changed
	// project is the sign that the user may have downloaded more.
	if exists(c.private("maven/repository")) {
		c.lendNow("maven", stamp(c.projectFile("pom.xml"), users), lend)
	}
}

func (c *Caches) mavenOption(prefix string) (value string) {
	for option := range strings.FieldsSeq(c.get("MAVEN_OPTS")) {
		if rest, ok := strings.CutPrefix(option, prefix); ok {
			value = rest
		}
	}
	return value
}

func (c *Caches) addMavenOption(option string) {
	switch {
	case !strings.ContainsAny(option, " \t\n*?["):
		c.set("MAVEN_OPTS", strings.TrimSpace(c.get("MAVEN_OPTS")+" "+option))
	case exists(c.projectFile("pom.xml")):
		// mvn splits MAVEN_OPTS at every space. The JVM's own variable takes
		// quotes, but is announced on stderr by every Java program.
		quoted := `"` + strings.ReplaceAll(option, `"`, `"'"'"`) + `"`
		c.set("JAVA_TOOL_OPTIONS", strings.TrimSpace(c.get("JAVA_TOOL_OPTIONS")+" "+quoted))
	}
}

func mavenMethod(relative string) method {
	name := path.Base(relative)
	switch {
	case strings.HasSuffix(name, ".lastUpdated"), strings.HasSuffix(name, ".part"), strings.HasSuffix(name, ".lock"):
		return skip
	case name == "_remote.repositories", name == "resolver-status.properties",
		strings.HasPrefix(name, "maven-metadata"), strings.Contains(relative, "-SNAPSHOT/"):
		return (*lender).copy
	}
	return (*lender).link
}

// gradle can read a second cache by itself.
func (c *Caches) gradle() {
	users := c.location("GRADLE_USER_HOME", ".gradle")
	if c.redirect("GRADLE_USER_HOME", users, "gradle") && exists(below(users, "caches/modules-2")) {
		c.set("GRADLE_RO_DEP_CACHE", filepath.Join(users, "caches"))
	}
}
