package serve

import (
	"net/http"
	"testing"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`{"command": "ls", "timeout": "1m", "flags": {"deny": []}}`, `{"timeout": {}}`, `{"argv": [1]}`, `{"timeout": 1e99}`, "\uFEFF{"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := decode[execRequest](body)
		if err != nil && (classify(err).status != http.StatusBadRequest || len(err.Error()) > 1200) || request.Timeout.Duration < 0 {
			t.Errorf("got %+v, %v", request, err)
		}
	})
}

func TestPlacesAreBounded(t *testing.T) {
	places := make(chan struct{}, 1)
	leave, _ := occupy(places, "things")
	if _, err := occupy(places, "things"); err == nil || classify(err).status != http.StatusTooManyRequests {
		t.Errorf("got %v", err)
	}
	leave()
	if _, err := occupy(places, "things"); err != nil {
		t.Error(err)
	}
}
