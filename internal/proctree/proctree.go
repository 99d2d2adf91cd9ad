// Package proctree reads the system's table of processes.
package proctree

// An Entry is one process.
type Entry struct {
	PID, Parent, Group int
	Name               string
	// Stopped means stopped by job control, and Zombie ended but not reaped.
	Stopped, Zombie bool
	// Session and Terminal, a device number, are known on Linux only.
	Session  int
	Terminal uint64
}

// Descendants returns the live processes that isRoot picks, and all below them.
func Descendants(table []Entry, isRoot func(Entry) bool) []Entry {
	var found []Entry
	children := make(map[int][]Entry)
	for _, entry := range table {
		if isRoot(entry) {
			found = append(found, entry)
		} else {
			children[entry.Parent] = append(children[entry.Parent], entry)
		}
	}
	var live []Entry
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
		if !found[i].Zombie {
			live = append(live, found[i])
		}
	}
	return live
}
