//go:build linux && !amd64

package main

func chmod32([]string) error { return lackError("a 32-bit entry for 64-bit programs") }
