package toolcache

import (
	"path"
	"path/filepath"
	"strings"
)

const mavenRepository = "-Dmaven.repo.local="

func (c *Caches) maven() {
	options := c.get("MAVEN_OPTS")
	users := below(c.policy.Home(), ".m2/repository")
	for option := range strings.FieldsSeq(options) {
		if dir, ok := strings.CutPrefix(option, mavenRepository); ok {
			users = dir
		}
	}
	if c.isUsable(users) {
		return
	}
	option := mavenRepository + c.private("maven/repository")
	switch {
	case !strings.ContainsAny(option, " \t\n*?["):
		c.set("MAVEN_OPTS", strings.TrimSpace(options+" "+option))
	case exists(c.projectFile("pom.xml")):
		// mvn splits MAVEN_OPTS at every space. The JVM's own variable takes
		// quotes, but is announced on stderr by every Java program.
		quoted := `"` + strings.ReplaceAll(option, `"`, `"'"'"`) + `"`
		c.set("JAVA_TOOL_OPTIONS", strings.TrimSpace(c.get("JAVA_TOOL_OPTIONS")+" "+quoted))
	}
	lend := func(l *lender) { l.mirror(users, "repository", mavenMethod) }
	c.loans = append(c.loans, loan{"maven", "pom.xml", lend})

	// Once its repository exists, Maven looks in it before it writes. A changed
	// project is the sign that the user may have downloaded more.
	if exists(c.private("maven/repository")) {
		if state := stamp(c.projectFile("pom.xml"), users); !c.holds("maven/"+stampName, state) {
			c.lend("maven", func(l *lender) { l.lendOnce("maven", state, func() { lend(l) }) })
		}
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
