package seatbelt

import (
	"strings"

	"github.com/jail-sandbox/jail/internal/subtree"
)

// dataVolume is where macOS mounts what it also shows at /Users, /private, ...
const dataVolume = "/System/Volumes/Data"

// kernelPath returns a path as Seatbelt sees it.
func kernelPath(path string) string {
	if inside, ok := strings.CutPrefix(path, dataVolume+"/"); ok {
		path = "/" + inside
	}
	if subtree.Within(path, "/tmp") || subtree.Within(path, "/var") || subtree.Within(path, "/etc") {
		return "/private" + path
	}
	return path
}

func depth(path string) int { return strings.Count(strings.TrimSuffix(kernelPath(path), "/"), "/") }

// anchored is the start of an expression that matches a folder by any name.
func anchored(dir string) string {
	return "^(" + dataVolume + ")?" + anyCase(strings.TrimSuffix(kernelPath(dir), "/"))
}
