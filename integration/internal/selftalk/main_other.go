//go:build !linux

package main

import "log"

func main() { log.Fatal("this program tests the Linux supervisor") }
