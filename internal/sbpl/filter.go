package sbpl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type matcher func(Request) bool

func anyOf(filters []matcher) matcher {
	return func(r Request) bool { return slices.ContainsFunc(filters, func(m matcher) bool { return m(r) }) }
}

func compileFilters(forms []node, params map[string]string) ([]matcher, error) {
	filters := make([]matcher, len(forms))
	for i, form := range forms {
		var err error
		if filters[i], err = compileFilter(form, params); err != nil {
			return nil, err
		}
	}
	return filters, nil
}

func compileFilter(form node, params map[string]string) (matcher, error) {
	if len(form.list) < 2 {
		return nil, fmt.Errorf("%v is no filter", form)
	}
	name, arguments := form.head(), form.list[1:]
	if strings.HasPrefix(name, "require-") {
		filters, err := compileFilters(arguments, params)
		if err != nil {
			return nil, err
		}
		return combine(name, filters)
	}
	if name == "local" || name == "remote" {
		return compileEndpoint(arguments, params)
	}
	value, err := valueOf(arguments[0], params)
	if err != nil {
		return nil, err
	}
	return compileTest(name, value)
}

func combine(name string, filters []matcher) (matcher, error) {
	switch {
	case name == "require-any":
		return anyOf(filters), nil
	case name == "require-all":
		return func(r Request) bool { return !slices.ContainsFunc(filters, func(m matcher) bool { return !m(r) }) }, nil
	case name == "require-not" && len(filters) == 1:
		return func(r Request) bool { return !filters[0](r) }, nil
	}
	return nil, fmt.Errorf("bad use of %s", name)
}

func compileEndpoint(arguments []node, params map[string]string) (matcher, error) {
	if len(arguments) != 2 {
		return nil, fmt.Errorf("%v is no endpoint", arguments)
	}
	protocol := arguments[0].text
	if protocol == "unix-socket" {
		return compileFilter(arguments[1], params)
	}
	address, err := valueOf(arguments[1], params)
	if err != nil {
		return nil, err
	}
	if protocol != "tcp" || !strings.HasPrefix(address, "localhost:") {
		return nil, fmt.Errorf("unknown endpoint %s %q", protocol, address)
	}
	return func(r Request) bool { return r.Protocol == protocol && r.Address == address }, nil
}

func compileTest(name, value string) (matcher, error) {
	switch name {
	case "literal":
		return func(r Request) bool { return r.Path == value }, nil
	case "subpath":
		return func(r Request) bool {
			return r.Path != "" && strings.HasPrefix(r.Path+"/", strings.TrimSuffix(value, "/")+"/")
		}, nil
	case "regex":
		return compileRegex(value)
	case "vnode-type":
		return func(r Request) bool { return r.VnodeType == value }, nil
	case "sysctl-name-prefix":
		return func(r Request) bool { return strings.HasPrefix(r.Name, value) }, nil
	case "global-name", "sysctl-name", "target", "ioctl-command", "fcntl-command", "socket-domain", "extension":
		return func(r Request) bool { return r.Name == value }, nil
	}
	return nil, fmt.Errorf("unknown filter %q", name)
}

// compileRegex matches by byte, as the kernel does.
func compileRegex(expression string) (matcher, error) {
	if _, err := regexp.CompilePOSIX(byByte(expression)); err != nil {
		return nil, err
	}
	// Not the POSIX form, in which Go lets a newline end the text.
	compiled, err := regexp.Compile(byByte(expression))
	return func(r Request) bool { return compiled.MatchString(byByte(r.Path)) }, err
}

func byByte(text string) string {
	runes := make([]rune, len(text))
	for i := range len(text) {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

func valueOf(n node, params map[string]string) (string, error) {
	if n.list == nil {
		return n.text, nil
	}
	if n.head() == "param" && len(n.list) == 2 {
		if value, defined := params[n.list[1].text]; defined {
			return value, nil
		}
	}
	return "", fmt.Errorf("%v has no value", n)
}
