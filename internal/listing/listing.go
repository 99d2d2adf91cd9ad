// Package listing reads a folder's entries with no allocation for each, and none
// of the set-up of an [os.File]. Every run lists some folders before it starts.
package listing

import "io/fs"

// A Visitor is shown each entry but "." and "..", until it returns false. It
// must not keep name. The kind is as from [fs.FileMode.Type], except that a
// socket, FIFO or device may be given as irregular.
type Visitor func(name []byte, kind fs.FileMode) bool
