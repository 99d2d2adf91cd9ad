package serve

import (
	"net/http"

	"github.com/jail-sandbox/jail/internal/daemon"
)

type issuedToken struct {
	*grant
	Token string `json:"token"`
}

func (s *Server) replyWithToken(c *call, g *grant) error {
	token, err := s.keys.issue(g)
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated, issuedToken{g, token})
}

func (s *Server) issueToken(c *call) error {
	request, err := readBody[struct {
		Workspaces []string `json:"workspaces"`
	}](c)
	if err != nil {
		return err
	}
	for i, workspace := range request.Workspaces {
		if request.Workspaces[i], err = resolveFolder("workspace", workspace); err != nil {
			return err
		}
	}
	return s.replyWithToken(c, &grant{Scope: scopeScoped, Workspaces: request.Workspaces})
}

func (s *Server) revokeToken(c *call) error {
	if !s.keys.revoke(func(g *grant) bool { return g.ID == c.request.PathValue("id") && g.Scope != scopeOwner }) {
		return notFound("there is no token with this ID; give the \"id\" that came with it, not the token")
	}
	return reply(c, http.StatusOK, struct{}{})
}

// newConsoleLink puts a ticket in the fragment, which no request carries. What a
// browser's history keeps of it is spent.
func (s *Server) newConsoleLink(c *call) error {
	ticket, err := s.keys.issue(&grant{Scope: scopeTicket})
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated, daemon.Link{URL: s.url + "/#ticket=" + ticket})
}

func (s *Server) signIn(c *call) error {
	if !s.keys.revoke(func(g *grant) bool { return g == c.grant }) {
		return fail(http.StatusUnauthorized, "unauthorized", "the link has been used; get another with 'jail serve --open'")
	}
	return s.replyWithToken(c, &grant{Scope: scopeConsole})
}

func (s *Server) presence(c *call) error {
	return reply(c, http.StatusOK, daemon.Presence{Attended: s.desk.isAttended()})
}
