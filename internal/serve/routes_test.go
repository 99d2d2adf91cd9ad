package serve

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestTheRoutesAreThoseDescribed(t *testing.T) {
	var file struct {
		Paths map[string]map[string]yaml.Node
	}
	if err := yaml.Unmarshal([]byte(openAPI), &file); err != nil {
		t.Fatal(err)
	}
	for _, route := range routes() {
		var operation struct {
			Scopes []scope `yaml:"x-scopes"`
		}
		methods, method := file.Paths[route.path], strings.ToLower(route.method)
		node, described := methods[method]
		if !described || node.Decode(&operation) != nil || !slices.Equal(operation.Scopes, route.scopes) {
			t.Errorf("%s %s is for %q, and described as for %q", route.method, route.path, route.scopes, operation.Scopes)
		}
		delete(methods, method)
	}
	for path, methods := range file.Paths {
		for method := range methods {
			if method != "parameters" {
				t.Errorf("%s %s is described, but not served", method, path)
			}
		}
	}
}
