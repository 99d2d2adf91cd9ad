package serve

import (
	"errors"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/credential"
	"github.com/jail-sandbox/jail/internal/gate"
)

const maxMessageBytes = 16 << 10

func (g *grant) terms() terms { return terms{Session: g.session, Agent: g.agent} }

func (s *Server) sendMessage(c *call) error {
	request, err := readBody[struct {
		To   string `json:"to"`
		Text string `json:"text"`
	}](c)
	switch {
	case err != nil:
		return err
	case request.To == "" || request.Text == "":
		return badRequest(`a message needs "to", a session's ID, and "text"`)
	case len(request.Text) > maxMessageBytes:
		return badRequest("a message can be at most 16 KiB; put the rest in a file")
	}
	recipient, err := s.statusOf(c.grant, request.To)
	if err != nil {
		return err
	}
	return s.useGate(c.grant, c.grant.terms(), func(g *gate.Gate) error {
		action := gate.Action{Tool: gate.SendMessage, To: request.To, Content: request.Text}
		if outcome := g.Decide(c.ctx, action); !outcome.Allowed() {
			return fail(http.StatusForbidden, "refused", "%s", outcome.Message)
		}
		var body strings.Builder
		screen := g.Screen(&body, action)
		// A NUL would make the text binary, which is not screened.
		_, err := io.WriteString(screen, credential.Mask(strings.ReplaceAll(request.Text, "\x00", "")))
		if err := errors.Join(err, screen.Close()); err != nil {
			return err
		}
		m := newMessage(c.grant, g.Identity(), request.To, body.String())
		if err := s.mail.post(m, recipient.Autonomous); err != nil {
			return err
		}
		if recipient.Autonomous {
			if err := s.holdMessage(m); err != nil {
				s.mail.settle(m, false)
				return err
			}
		}
		return reply(c, http.StatusAccepted, struct {
			Held bool `json:"held"`
		}{recipient.Autonomous})
	})
}

func (s *Server) holdMessage(m *message) error {
	return s.desk.hold(&prompt{
		Request: approval.Request{
			Agent: m.From, Tool: string(gate.SendMessage), Subject: m.To, Widest: approval.Once,
			Parts: []approval.Part{{Text: m.body, Why: "session " + m.To + " runs in auto or bypassPermissions mode, and could act on this with nobody asked"}},
		},
		isMessage: true,
		settle:    func(answer approval.Answer) { s.settleMessage(m, answer != approval.Deny) },
	})
}

func (s *Server) settleMessage(m *message, deliver bool) {
	action, decision := "MessageDropped", "deny"
	if deliver {
		action, decision = "MessageReleased", "allow"
	}
	err := s.useGate(m.sender, m.sender.terms(), func(g *gate.Gate) error {
		return g.Record(action, decision, audit.Detail{audit.String("to", m.To), audit.Strings("answered_by", []string{"person"})})
	})
	if err != nil {
		s.warn("a held message is dropped, since the answer could not be logged: " + err.Error())
	}
	s.mail.settle(m, deliver && err == nil)
}

func (s *Server) readMessages(c *call) error {
	after, err := c.number("after", 0, math.MaxInt32)
	if err != nil {
		return err
	}
	status, err := s.statusOf(c.grant, c.grant.session)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, struct {
		Messages []message `json:"messages"`
	}{s.mail.collect(c.grant.session, after, status.Autonomous, s.holdMessage)})
}
