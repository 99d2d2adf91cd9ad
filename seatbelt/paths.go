package seatbelt

import "strings"

// dataVolume is where macOS mounts what it also shows at /Users, /private, ...
const dataVolume = "/System/Volumes/Data"

// kernelPath returns a path as Seatbelt sees it.
func kernelPath(path string) string {
	if inside, ok := strings.CutPrefix(path, dataVolume+"/"); ok {
		path = "/" + inside
	}
	if within(path, "/tmp") || within(path, "/var") || within(path, "/etc") {
		return "/private" + path
	}
	return path
}

func within(path, dir string) bool {
	return dir == "/" || path == dir || strings.HasPrefix(path, dir+"/")
}

func depth(path string) int { return strings.Count(strings.TrimSuffix(kernelPath(path), "/"), "/") }

// anchored is the start of an expression that matches a folder by any name.
func anchored(dir string) string {
	return "^(" + dataVolume + ")?" + anyCase(strings.TrimSuffix(kernelPath(dir), "/"))
}
