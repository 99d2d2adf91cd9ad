package serve

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/profiles"
)

func (s *Server) listSessions(c *call) error {
	var list struct {
		Sessions []session.Summary `json:"sessions"`
		Problems []string          `json:"problems,omitempty"`
	}
	var err error
	if list.Sessions, err = session.List(s.dataDir, time.Now(), func(err error) { list.Problems = append(list.Problems, err.Error()) }); err != nil {
		return err
	}
	return reply(c, http.StatusOK, list)
}

// startSession also adds an agent to a session, or gives one a new token.
func (s *Server) startSession(c *call) error {
	request, err := readBody[struct {
		Session   string        `json:"session"`
		Workspace string        `json:"workspace"`
		Agent     string        `json:"agent"`
		Trust     *float64      `json:"trust"`
		Mode      profiles.Mode `json:"mode"`
	}](c)
	if err != nil {
		return err
	}
	t := terms{
		Session: cmp.Or(request.Session, session.NewID()), Agent: cmp.Or(request.Agent, s.config.Sandbox.Agent, gate.DefaultAgent),
		Workspace: request.Workspace, Trust: request.Trust, Mode: request.Mode,
	}
	return s.useGate(c.grant, t, func(g *gate.Gate) error {
		if err := g.Register(); err != nil {
			return err
		}
		status, err := g.Status()
		if err != nil {
			return err
		}
		s.keys.revoke(func(old *grant) bool { return old.session == t.Session && old.agent == t.Agent })
		token, err := s.keys.issue(&grant{Scope: scopeAgent, session: t.Session, agent: t.Agent})
		if err != nil {
			return err
		}
		return reply(c, http.StatusCreated, struct {
			Session    gate.Status `json:"session"`
			AgentID    string      `json:"agent_id"`
			AgentToken string      `json:"agent_token"`
		}{status, g.Identity(), token})
	})
}

func (s *Server) statusOf(caller *grant, id string) (gate.Status, error) {
	config, err := s.gateConfig(caller, terms{Session: id})
	if err != nil {
		return gate.Status{}, err
	}
	return gate.StatusOf(config)
}

func (s *Server) sessionStatus(c *call) error {
	status, err := s.statusOf(c.grant, c.request.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, status)
}

// useSession opens the gate of the session in the path. A mistyped ID must not start one.
func (s *Server) useSession(c *call, agent string, job func(*gate.Gate) error) error {
	id := c.request.PathValue("id")
	if _, err := s.statusOf(c.grant, id); err != nil {
		return err
	}
	return s.useGate(c.grant, terms{Session: id, Agent: agent}, job)
}

func (s *Server) resumeSession(c *call) error {
	if err := s.useSession(c, "", (*gate.Gate).Resume); err != nil {
		return err
	}
	return s.sessionStatus(c)
}

func (s *Server) endSession(c *call) error {
	if err := s.useSession(c, "", (*gate.Gate).End); err != nil {
		return err
	}
	s.keys.revoke(func(g *grant) bool { return g.session == c.request.PathValue("id") })
	return s.sessionStatus(c)
}

func (s *Server) report(c *call) error {
	request, err := readBody[struct {
		gate.Report
		Agent string `json:"agent"`
	}](c)
	if err != nil {
		return err
	}
	if err := request.Check(); err != nil {
		return badRequest("%v", err)
	}
	return s.useSession(c, request.Agent, func(g *gate.Gate) error {
		wait, err := g.Report(request.Report)
		if err != nil {
			return err
		}
		status, err := g.Status()
		if err != nil {
			return err
		}
		return reply(c, http.StatusOK, struct {
			Session     gate.Status `json:"session"`
			WaitSeconds int64       `json:"wait_seconds"`
		}{status, int64(wait / time.Second)})
	})
}

func (s *Server) reasoning(c *call) error {
	request, err := readBody[struct {
		Agent string `json:"agent"`
		Text  string `json:"text"`
	}](c)
	if err != nil {
		return err
	}
	return s.useSession(c, request.Agent, func(g *gate.Gate) error {
		digest, err := g.Reasoning(strings.NewReader(request.Text))
		if err != nil {
			return err
		}
		return reply(c, http.StatusOK, struct {
			Digest string `json:"digest"`
		}{digest})
	})
}
