package profiles

import "cmp"

// A standing is all that the rules on a path and its parents say about it.
type standing struct {
	denyRead, denyWrite hit
	// hidden and sealed are the secret store, as it bears on reading and writing.
	hidden, sealed hit
	protected      hit

	writable *origin
	area     area
	// floor is where the nearest guarded root ends, and gitDir the nearest git folder.
	floor, gitDir int
	// opened is the protected path that a setting named, and reader the setting
	// that allows reading.
	opened string
	reader *origin
	socket *origin

	readable, reserved bool
}

func (r *pathRules) standing(path string) (s standing) {
	if n := r.tree.nodes[fold(path)]; n != nil {
		s.descendTo(n, path)
		return s
	}
	s.apply(r.tree.root.marks, "/")
	for name, end := nextName(path, 0); name != ""; name, end = nextName(path, end) {
		n := r.tree.nodes[fold(path[:end])]
		if n == nil {
			break
		}
		s.apply(n.marks, path[:end])
	}
	return s
}

// descendTo is the short way for a path that a rule names.
func (s *standing) descendTo(n *node, path string) {
	if n.parent != nil {
		s.descendTo(n.parent, path)
	}
	s.apply(n.marks, path[:min(len(path), len(n.path))])
}

func (s *standing) apply(m *marks, at string) {
	if m == nil {
		return
	}
	s.denyRead = s.denyRead.or(hit{m.denyRead, at})
	s.denyWrite = s.denyWrite.or(hit{m.denyWrite, at})
	s.hidden.raise(m.secret, at)
	s.sealed.raise(m.secret, at)
	s.protected.raise(m.protected, at)
	s.socket = cmp.Or(m.socket, s.socket)
	s.readable = s.readable || m.readable
	if m.gitDir {
		s.gitDir = len(at)
	}
	s.enter(m, at)
	if m.lifted {
		s.protected.lift()
	}
	if m.openRead != nil {
		s.hidden.lift()
		s.reader = m.openRead
	}
	if m.openWrite != nil {
		s.hidden.lift()
		if unsealed, unprotected := s.sealed.lift(), s.protected.lift(); unsealed || unprotected {
			s.opened = at
		}
	}
}

func (s *standing) enter(m *marks, at string) {
	switch m.area {
	case areaNone:
	case areaHome:
		if s.area == areaTemp {
			s.area, s.writable = areaNone, nil
		}
	case areaReserved:
		s.area, s.writable, s.reader, s.reserved = areaNone, nil, nil, true
	case areaTemp:
		if s.area != areaGuarded {
			s.area, s.writable = areaTemp, m.writable
		}
	case areaGuarded:
		// Only a setting that names a protected path moves the floor past it.
		if s.area != areaGuarded || m.openWrite != nil || m.writable == &originWorkspace {
			s.floor = len(at)
		}
		fallthrough
	case areaCache:
		s.area, s.writable = m.area, m.writable
	}
}

// raise keeps the innermost rule, which is the one that must be opened by
// name, unless an outer one can't be opened at all.
func (h *hit) raise(from *origin, at string) {
	if from != nil && (h.origin == nil || !h.origin.final) {
		*h = hit{from, at}
	}
}

func (h *hit) lift() bool {
	if h.origin == nil || h.origin.final {
		return false
	}
	*h = hit{}
	return true
}
