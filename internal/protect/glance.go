package protect

import (
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/jail-sandbox/jail/internal/listing"
)

// A glance is what a survey needs of a folder: all but its ordinary files.
type glance struct {
	entries  []entry
	cutShort bool
	err      error
}

func glanceAt(dir string) (g glance) {
	seen := 0
	g.err = listing.Each(dir, func(name []byte, kind fs.FileMode) bool {
		if !kind.IsRegular() || name[0] == '.' && isDotGit(string(name)) {
			g.entries = append(g.entries, entry{dir + "/" + string(name), kind})
		}
		seen++
		g.cutShort = seen == mostEntries
		return !g.cutShort
	})
	return g
}

// glanceAtAll uses other cores too, since the command waits meanwhile.
func glanceAtAll(dirs []string) []glance {
	const foldersPerHelper = 12
	glances := make([]glance, len(dirs))
	var taken atomic.Int32
	var pending sync.WaitGroup
	pending.Add(len(dirs))
	work := func() {
		for i := int(taken.Add(1)) - 1; i < len(dirs); i = int(taken.Add(1)) - 1 {
			glances[i] = glanceAt(dirs[i])
			pending.Done()
		}
	}
	for range min(len(dirs)/foldersPerHelper, runtime.GOMAXPROCS(0)-1) {
		go work()
	}
	work()
	pending.Wait()
	return glances
}
