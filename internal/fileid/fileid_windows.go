package fileid

import "io/fs"

// Of returns the zero ID: a file's status holds none on Windows.
func Of(fs.FileInfo) ID { return ID{} }

// Links returns 1: a file's status holds no count on Windows.
func Links(fs.FileInfo) uint64 { return 1 }

// OwnerOf returns the zero Owner: Windows has no numeric owners.
func OwnerOf(fs.FileInfo) Owner { return Owner{} }
