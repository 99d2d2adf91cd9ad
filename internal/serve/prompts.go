package serve

import (
	"errors"
	"net/http"
	"slices"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/daemon"
)

// widestFor is the widest answer that a token may give. A scoped one could
// otherwise ask for daemon.json or the settings, and then say yes to itself.
func (p *prompt) widestFor(caller *grant) approval.Answer {
	switch {
	case caller.Scope != scopeScoped:
		return p.Widest
	case p.Outside:
		return approval.Deny
	}
	return min(p.Widest, approval.Session)
}

type promptList struct {
	Prompts []prompt `json:"prompts"`
}

// promptsFor offers each prompt with the answers that the token may give.
func promptsFor(caller *grant, waiting []*prompt) promptList {
	list := promptList{make([]prompt, len(waiting))}
	for i, p := range waiting {
		list.Prompts[i] = *p
		list.Prompts[i].Widest = p.widestFor(caller)
	}
	return list
}

func (s *Server) listPrompts(c *call) error {
	waiting, _ := s.desk.waiting()
	return reply(c, http.StatusOK, promptsFor(c.grant, waiting))
}

// ask holds another jail process's question.
func (s *Server) ask(c *call) error {
	request, err := readBody[approval.Request](c)
	if err != nil {
		return err
	}
	if request.Tool == "" {
		return badRequest(`a question needs a "tool"`)
	}
	answer, err := s.desk.Approve(c.ctx, request)
	switch {
	case errors.Is(err, approval.ErrNobody):
		return fail(http.StatusConflict, daemon.CodeNobody, "no console is attached; open one with 'jail serve --open'")
	case err != nil:
		return fail(http.StatusConflict, "unanswered", "%v", err)
	}
	return reply(c, http.StatusOK, daemon.Reply{Answer: &answer})
}

func (s *Server) answer(c *call) error {
	given, err := readBody[daemon.Reply](c)
	if err != nil {
		return err
	}
	if given.Answer == nil {
		return badRequest(`give an "answer": deny, once, session or always`)
	}
	gone := notFound("this prompt is no longer waiting")
	waiting, _ := s.desk.waiting()
	i := slices.IndexFunc(waiting, func(p *prompt) bool { return p.ID == c.request.PathValue("id") })
	if i < 0 {
		return gone
	}
	switch p, answer := waiting[i], *given.Answer; {
	case answer > p.widestFor(c.grant) && c.grant.Scope == scopeScoped && p.Outside:
		return forbidden("this opens a protected path or leaves the sandbox, so only the owner can approve it")
	case answer == approval.Always && c.grant.Scope == scopeScoped:
		return forbidden(`a scoped token cannot save "always"; answer "once" or "session"`)
	case answer > p.Widest:
		return badRequest("the widest answer to this prompt is %q", p.Widest)
	case !s.desk.take(p):
		return gone
	default:
		p.settle(answer)
		return reply(c, http.StatusOK, given)
	}
}
