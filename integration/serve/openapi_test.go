//go:build unix

package serve

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

const openAPIFile = "../../internal/serve/openapi.yaml"

type payload struct {
	Content map[string]struct{ Schema json.RawMessage }
}

type operation struct {
	Scopes      []string `json:"x-scopes"`
	Parameters  []struct{ Name string }
	RequestBody payload
	Responses   map[string]payload
}

type description struct {
	// operations has keys such as "GET /v1/sessions/{id}".
	operations map[string]operation
	schemas    json.RawMessage
	router     *http.ServeMux
	compiled   sync.Map
}

var openAPI = sync.OnceValue(func() *description {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	text, err := os.ReadFile(openAPIFile)
	check(err)
	var tree map[string]any
	check(yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "#/components/schemas/", "#/$defs/")), &tree))
	text, err = json.Marshal(tree)
	check(err)
	var file struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct{ Schemas json.RawMessage }
	}
	check(json.Unmarshal(text, &file))
	d := &description{operations: map[string]operation{}, schemas: file.Components.Schemas, router: http.NewServeMux()}
	for path, methods := range file.Paths {
		delete(methods, "parameters")
		for method, text := range methods {
			var op operation
			check(json.Unmarshal(text, &op))
			pattern := strings.ToUpper(method) + " " + path
			d.operations[pattern] = op
			d.router.Handle(pattern, http.NotFoundHandler())
		}
	}
	return d
})

func (d *description) validate(schema json.RawMessage, text string) error {
	compiled, ok := d.compiled.Load(string(schema))
	if !ok {
		var root jsonschema.Schema
		if err := json.Unmarshal(fmt.Appendf(nil, `{"$defs": %s, "allOf": [%s]}`, d.schemas, schema), &root); err != nil {
			return err
		}
		resolved, err := root.Resolve(nil)
		if err != nil {
			return err
		}
		compiled, _ = d.compiled.LoadOrStore(string(schema), resolved)
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return compiled.(*jsonschema.Resolved).Validate(value)
}

func named(schema string) json.RawMessage {
	return json.RawMessage(`{"$ref": "#/$defs/` + schema + `"}`)
}

func operationOf(answer *http.Response) operation {
	_, pattern := openAPI().router.Handler(answer.Request)
	return openAPI().operations[pattern]
}

// checkRequest checks that the file allows a request which the daemon took.
func checkRequest(t *testing.T, answer *http.Response, body string) {
	t.Helper()
	if answer.StatusCode >= 300 {
		return
	}
	op := operationOf(answer)
	for name := range answer.Request.URL.Query() {
		if !slices.Contains(op.Parameters, struct{ Name string }{name}) {
			t.Errorf("%s: the parameter %s is not described", answer.Request.URL, name)
		}
	}
	if strings.HasPrefix(body, "{") {
		if err := openAPI().validate(op.RequestBody.Content["application/json"].Schema, body); err != nil {
			t.Errorf("%s: the request is not as described: %v", answer.Request.URL, err)
		}
	}
}

func checkAnswer(t *testing.T, answer *http.Response, text string) {
	t.Helper()
	schema := named("Failure")
	if answer.StatusCode < 300 {
		kind, _, _ := strings.Cut(answer.Header.Get("Content-Type"), ";")
		content, described := operationOf(answer).Responses[strconv.Itoa(answer.StatusCode)].Content[kind]
		if !described {
			t.Errorf("%s: status %d with %s is not described", answer.Request.URL, answer.StatusCode, kind)
		}
		if schema = content.Schema; !described || kind == "text/html" || kind == "application/yaml" {
			return
		}
	}
	if err := openAPI().validate(schema, text); err != nil {
		t.Errorf("%s: the answer is not as described: %.1000v\n%.1000s", answer.Request.URL, err, text)
	}
}

func TestTheDescriptionRejectsWhatItDoesNotDescribe(t *testing.T) {
	for text, valid := range map[string]bool{
		`{"command": "ls", "session": "s", "timeout": 1}`: true, `{"comand": "ls"}`: false, `{"trust": 2}`: false, `{"flags": {"x": []}}`: false,
	} {
		if err := openAPI().validate(named("ExecRequest"), text); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestEachOperationAdmitsExactlyItsScopes(t *testing.T) {
	c := startPlain(t)
	c.get("/v1/openapi.yaml").want(200, "openapi: 3.1.0", "/v1/exec:")
	tokens := map[string]string{
		"none": "", "wrong": c.Token[:len(c.Token)-1], "owner": c.Token, "scoped": c.scoped().Token,
		"console": c.console().Token, "agent": c.agent(object{"session": "s"}).Token,
	}
	for pattern, op := range openAPI().operations {
		tokens["ticket"] = c.ticket().Token
		method, path, _ := strings.Cut(strings.ReplaceAll(pattern, "{id}", "none"), " ")
		for scope, token := range tokens {
			// The query keeps the event stream from starting.
			got := c.as(token).do(method, path+map[bool]string{true: "?last=x"}[path == "/v1/events"], "")
			shutOut := got.StatusCode == http.StatusUnauthorized || got.StatusCode == http.StatusForbidden && strings.Contains(got.text, "a token of scope")
			if admitted := op.Scopes == nil || slices.Contains(op.Scopes, scope); admitted == shutOut || got.StatusCode >= 500 {
				t.Errorf("%s with the %s token: got %d %s", pattern, scope, got.StatusCode, got.text)
			}
		}
	}
	c.as("").get("/v1/secret").want(401)
	c.as("").get("/v1/log?token=" + c.Token).want(401)
	c.as("").do("GET", "/v1/log", "", "Authorization: Basic "+c.Token).want(401)
}
