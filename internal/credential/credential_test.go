package credential

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`GH_TOKEN TF_TOKEN_app_terraform_io PGPASSWORD DB_PASS2 client-secret --api-key X-Api-Key
		AZURE_STORAGE_CONNECTION_STRING SLACK_WEBHOOK_URL OP_SESSION_me CI_JOB_JWT_V2 SECRET_KEY_BASE`) {
		if !IsName(name) {
			t.Errorf("%s is missed", name)
		}
	}
	for name := range strings.FieldsSeq(`PWD OLDPWD KEY AUTHOR PASS_THROUGH TOKEN_LIMIT PASSWORD_STORE_DIR SSH_PUBLIC_KEY MONKEY SECRETARY`) {
		if IsName(name) {
			t.Errorf("%s is taken for a credential", name)
		}
	}
}

var token = "ghp_" + strings.Repeat("a1", 18)

var masked = map[string]string{
	"git push https://me:pw@a.test/x":                                     "git push https://me:***@a.test/x",
	"echo " + token + "; echo " + token:                                   "echo ***; echo ***",
	"curl -H 'Authorization: Bearer abc' a.test":                          "curl -H 'Authorization: Bearer ***' a.test",
	"curl -u me:pw a.test":                                                "curl -u me:*** a.test",
	"API_KEY='a b' run --password pw --verbose":                           "API_KEY='***' run --password *** --verbose",
	`{"client_secret": "abc", "id": 1}`:                                   `{"client_secret": "***", "id": 1}`,
	"a -----BEGIN EC PRIVATE KEY-----\nx\n-----END EC PRIVATE KEY----- b": "a *** b",
	"eyJhbGc.eyJzdWI.c2ln x":                                              "*** x",
}

func TestMask(t *testing.T) {
	for text, want := range masked {
		if got := Mask(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{
		"TOKEN=$OTHER run", `TOKEN="x$(rm a)"`, "docker run -u 1000:1000", "https://a.test:8080/@scope/x", "npm_config_cache_folder_name",
		"-----BEGIN CERTIFICATE-----", "task-management-application-server", "[ $token == a ]",
	} {
		if got := Mask(text); got != text || IsValue(text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzMask(f *testing.F) {
	for text := range masked {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if IsValue(text) && !strings.Contains(Mask(text), Masked) {
			t.Fatalf("%q is left as it is", text)
		}
	})
}
