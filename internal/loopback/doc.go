// Package loopback is jail's side of a Linux run's loopback interface, whether
// that is in a network namespace of the run's own or shared with the host.
//
// It knows which servers belong to the run, joins the command's sockets to the
// proxy, and answers its name lookups. Nothing is set up before it is needed.
package loopback
