package toolcache

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzNpmSetting(f *testing.F) {
	f.Add("@a:registry", ` "https://me:password@registry.test/npm/" ; mine`)
	f.Add("//registry.test/:_authToken", "true")
	f.Fuzz(func(t *testing.T, key, text string) {
		value := npmValue(text)
		if !isPublicNpmSetting(key, value) {
			return
		}
		if address, err := url.Parse(value); err != nil || address.User != nil || address.RawQuery != "" || strings.HasPrefix(key, "//") {
			t.Errorf("%s=%s would be copied into the sandbox", key, value)
		}
	})
}
