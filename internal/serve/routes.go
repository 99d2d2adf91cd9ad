package serve

import (
	"context"
	_ "embed"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/daemon"
	"github.com/jail-sandbox/jail/internal/serve/console"
)

//go:embed openapi.yaml
var openAPI string

type route struct {
	method, path string
	// scopes lists who may call it. With none, no token is needed.
	scopes []scope
	handle func(*Server, *call) error
}

func routes() []route {
	var (
		owner   = []scope{scopeOwner}
		drivers = []scope{scopeOwner, scopeScoped}
		people  = []scope{scopeOwner, scopeScoped, scopeConsole}
		agents  = []scope{scopeAgent}
	)
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "/", nil, (*Server).page},
		{get, "/v1/health", nil, (*Server).health},
		{get, "/v1/openapi.yaml", people, (*Server).describe},

		{post, "/v1/exec", drivers, (*Server).exec},
		{post, "/v1/exec/stream", drivers, (*Server).execStream},
		{get, "/v1/terminal", drivers, (*Server).terminal},

		{get, "/v1/events", people, (*Server).events},
		{get, "/v1/log", people, (*Server).readLog},
		{get, "/v1/log/verify", people, (*Server).verifyLog},

		{get, "/v1/prompts", people, (*Server).listPrompts},
		{post, "/v1/prompts", owner, (*Server).ask},
		{post, "/v1/prompts/{id}", people, (*Server).answer},

		{get, "/v1/sessions", people, (*Server).listSessions},
		{post, "/v1/sessions", drivers, (*Server).startSession},
		{get, "/v1/sessions/{id}", people, (*Server).sessionStatus},
		{post, "/v1/sessions/{id}/reports", drivers, (*Server).report},
		{post, "/v1/sessions/{id}/reasoning", drivers, (*Server).reasoning},
		{post, "/v1/sessions/{id}/resume", people, (*Server).resumeSession},
		{post, "/v1/sessions/{id}/end", drivers, (*Server).endSession},

		{post, "/v1/messages", agents, (*Server).sendMessage},
		{get, "/v1/messages", agents, (*Server).readMessages},

		{post, "/v1/tokens", owner, (*Server).issueToken},
		{http.MethodDelete, "/v1/tokens/{id}", owner, (*Server).revokeToken},
		{get, "/v1/console", people, (*Server).presence},
		{post, "/v1/console/links", owner, (*Server).newConsoleLink},
		{post, "/v1/console/sign-in", []scope{scopeTicket}, (*Server).signIn},
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range routes() {
		pattern := route.path
		if pattern == "/" {
			pattern = "/{$}"
		}
		mux.Handle(route.method+" "+pattern, s.guarded(route))
		methods[pattern] = append(methods[pattern], route.method)
	}
	anyone := []scope{scopeOwner, scopeScoped, scopeConsole, scopeAgent, scopeTicket}
	for pattern, allowed := range methods {
		mux.Handle(pattern, s.guarded(route{scopes: anyone, handle: func(_ *Server, c *call) error {
			c.writer.Header().Set("Allow", strings.Join(allowed, ", "))
			return fail(http.StatusMethodNotAllowed, "wrong_method", "use %s here", strings.Join(allowed, " or "))
		}}))
	}
	mux.Handle("/", s.guarded(route{scopes: anyone, handle: func(*Server, *call) error {
		return notFound("there is no such path; /v1/openapi.yaml lists them")
	}}))
	return mux
}

func (s *Server) guarded(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.serving.RLock()
		defer s.serving.RUnlock()
		for name, value := range map[string]string{
			"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
			"Content-Security-Policy": console.Lockdown,
		} {
			w.Header().Set(name, value)
		}
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		c := &call{ctx: ctx, writer: w, request: r, control: http.NewResponseController(w)}
		err := s.admit(c, route.scopes)
		if err == nil {
			if c.grant != nil {
				defer context.AfterFunc(c.grant.valid, func() { cancel(errors.New("the token was revoked")) })()
			}
			err = route.handle(s, c)
		}
		if err != nil {
			c.replyError(err)
		}
	}
}

func (s *Server) admit(c *call, scopes []scope) error {
	if err := s.config.checkOrigin(c.request); err != nil || scopes == nil {
		return err
	}
	scheme, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	if c.grant = s.keys.find(strings.TrimSpace(token)); c.grant == nil || !strings.EqualFold(scheme, "Bearer") {
		c.writer.Header().Set("WWW-Authenticate", "Bearer")
		return fail(http.StatusUnauthorized, "unauthorized", "send the header 'Authorization: Bearer TOKEN'; each launch writes a new token to daemon.json")
	}
	if !slices.Contains(scopes, c.grant.Scope) {
		return forbidden("a token of scope %q cannot do this; it takes one of %q", c.grant.Scope, scopes)
	}
	return nil
}

func (s *Server) health(c *call) error {
	health := daemon.Health{OK: true}
	challenge := c.request.URL.Query().Get("challenge")
	if local, ok := c.ctx.Value(http.LocalAddrContextKey).(net.Addr); ok && challenge != "" {
		health.Proof = daemon.Proof(s.ownerToken, challenge, local)
	}
	return reply(c, http.StatusOK, health)
}

func (*Server) describe(c *call) error {
	return c.send(http.StatusOK, "application/yaml", []byte(openAPI))
}

func (*Server) page(c *call) error {
	page := console.Bundle()
	c.writer.Header().Set("Content-Security-Policy", page.Policy)
	return c.send(http.StatusOK, "text/html; charset=utf-8", page.HTML)
}
