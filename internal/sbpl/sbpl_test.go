package sbpl

import (
	"strings"
	"testing"
)

func TestPrecedence(t *testing.T) {
	profile, err := Parse(`; -D ROOT="/w\n\")"
		(version 1) (deny default)
		(deny file-write-unlink (literal "/a/pinned"))
		(allow file-write* (subpath "/a") (subpath (param "ROOT")))
		(deny file-write* (require-all (regex #"^/a/x(/|$)") (require-not (vnode-type DIRECTORY))))`)
	if err != nil {
		t.Fatal(err)
	}
	for request, want := range map[Request]bool{
		{Operation: WriteData, Path: "/a/f"}:                      true,
		{Operation: WriteData, Path: "/ab"}:                       false,
		{Operation: ReadData, Path: "/a/f"}:                       false,
		{Operation: WriteData, Path: "/w\n\")/f"}:                 true,
		{Operation: WriteData, Path: "/a/x"}:                      false,
		{Operation: WriteData, Path: "/a/x\n"}:                    true,
		{Operation: Create, Path: "/a/x", VnodeType: "DIRECTORY"}: true,
		{Operation: WriteData, Path: "/a/pinned"}:                 true,
		{Operation: Unlink, Path: "/a/pinned"}:                    false,
	} {
		if got := profile.Allows(request); got != want {
			t.Errorf("Allows(%+v) = %v, want %v", request, got, want)
		}
	}
}

func TestRefusesWhatItDoesNotKnow(t *testing.T) {
	for source, want := range map[string]string{
		`(allow file-link*)`:                             "unknown operation",
		`(allow signal (subtree "/"))`:                   "unknown filter",
		`(allow signal (subpath (param "X")))`:           "has no value",
		`(allow signal (regex #"(?i)a"))`:                "regexp",
		`(allow signal (remote tcp "example.test:443"))`: "unknown endpoint",
		`(allow signal`:                                  "never closed",
		`(allow signal (literal "/))`:                    "never closed",
		`(allow signal))`:                                "closes nothing",
		`(import "system.sb")`:                           "no rule",
	} {
		if _, err := Parse("(version 1)" + source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
