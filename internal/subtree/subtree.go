// Package subtree relates clean paths by their text alone.
package subtree

import "strings"

// Within reports whether path is dir or lies below it. Nothing lies within "".
func Within(path, dir string) bool {
	return dir != "" && strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/' || dir == "/")
}
