package settingsedit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/profiles"
)

const secretsKey = "secrets"

// SetSecret adds a secret's reference, or replaces the one of the same name.
func (f File) SetSecret(secret profiles.Secret) error {
	return f.edit(secretsKey, settingSecret(secret))
}

// RemoveSecret removes the references of that name.
func (f File) RemoveSecret(name string) error { return f.edit(secretsKey, removingSecret(name)) }

func settingSecret(secret profiles.Secret) listEdit {
	return func(list *hujson.Array, newline string) error {
		hosts := make([][]byte, len(secret.Hosts))
		for i, host := range secret.Hosts {
			hosts[i] = literal(host)
		}
		entry, err := hujson.Parse(fmt.Appendf(nil, `{"name": %s, "from": %s, "hosts": [%s]}`,
			[]byte(literal(secret.Name)), []byte(literal(secret.From)), bytes.Join(hosts, []byte(", "))))
		if i := indexOfSecret(list, secret.Name); i >= 0 {
			list.Elements[i].Value = entry.Value
		} else {
			appendElement(list, entry.Value, newline)
		}
		return err
	}
}

func removingSecret(name string) listEdit {
	return func(list *hujson.Array, _ string) error {
		for i := indexOfSecret(list, name); i >= 0; i = indexOfSecret(list, name) {
			removeElement(list, i)
		}
		return nil
	}
}

func indexOfSecret(list *hujson.Array, name string) int {
	return slices.IndexFunc(list.Elements, func(element hujson.Value) bool {
		found := jsonc.Child(&element, "name")
		return found != nil && isString(*found, name)
	})
}

// removeElement keeps the comments around the element, which may be about others.
func removeElement(list *hujson.Array, i int) {
	removed := list.Elements[i]
	list.Elements = slices.Delete(list.Elements, i, i+1)
	following := &list.AfterExtra
	if i < len(list.Elements) {
		following = &list.Elements[i].BeforeExtra
	} else if i > 0 {
		dropTrailingComma(&list.Elements[i-1], following)
	}
	keepComments(following, removed.BeforeExtra, removed.AfterExtra)
}
