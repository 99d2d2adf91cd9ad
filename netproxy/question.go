package netproxy

import (
	"context"
	"sync"
)

// questions holds those that are open; those that got a no, since a client that
// retries must not wear the person down; and those whose yes is unused, since
// pausing a command for the question makes it start its connect again.
type questions struct {
	mu    sync.Mutex
	about map[target]*question
}

type question struct {
	answered chan struct{}
	yes      bool
}

const maxQuestions = 4096

// ask reports whether a host that is on neither list may be reached this time.
// The error is that of ctx.
func (s *Server) ask(ctx context.Context, to target) (bool, error) {
	if s.config.Ask == nil {
		return false, nil
	}
	q, isNew := s.questions.join(to)
	if isNew {
		// The question outlives its first asker, since others wait on it.
		go func() {
			if q.yes = s.config.Ask(s.asking, to.host, to.port); !q.yes && !s.askable(to.host) {
				s.questions.forget(to, q)
			}
			close(q.answered)
		}()
	}
	select {
	case <-q.answered:
		if q.yes {
			s.questions.forget(to, q)
		}
		return q.yes, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (s *Server) askable(host string) bool {
	return s.config.Ask != nil && (s.config.Askable == nil || s.config.Askable(host))
}

func (qs *questions) join(to target) (q *question, isNew bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if q := qs.about[to]; q != nil {
		return q, false
	}
	q = &question{answered: make(chan struct{})}
	if len(qs.about) == maxQuestions {
		close(q.answered)
		return q, false
	}
	if qs.about == nil {
		qs.about = map[target]*question{}
	}
	qs.about[to] = q
	return q, true
}

func (qs *questions) forget(to target, q *question) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.about[to] == q {
		delete(qs.about, to)
	}
}
