//go:build !unix

package why

import "io/fs"

func linkCount(fs.FileInfo) uint64 { return 1 }
