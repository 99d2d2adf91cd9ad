// Package headstart shortens the start of the jail command. Only that command
// imports it, never the library.
//
// It imports next to nothing, so Go initialises it ahead of the packages whose
// own start it overlaps or makes cheaper.
package headstart
