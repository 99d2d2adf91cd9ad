package serve

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jail-sandbox/jail/internal/approval"
)

func ask(t *testing.T, d *desk) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := d.Approve(t.Context(), approval.Request{})
		ended <- err
	}()
	synctest.Wait()
	return ended
}

func wantWaitingAfter(t *testing.T, d *desk, pause time.Duration, want int) {
	t.Helper()
	time.Sleep(pause)
	synctest.Wait()
	if waiting, _ := d.waiting(); len(waiting) != want {
		t.Fatalf("%d prompts wait, want %d", len(waiting), want)
	}
}

func TestAPromptOutlastsAReloadAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d desk
		for range 2 {
			leave := d.attend()
			ended := ask(t, &d)
			leave()
			if err := <-ask(t, &d); !errors.Is(err, approval.ErrNobody) {
				t.Errorf("with no console, got %v", err)
			}
			wantWaitingAfter(t, &d, 15*time.Second-1, 1)
			leave = d.attend()
			d.attend()()
			wantWaitingAfter(t, &d, time.Minute, 1)
			leave()
			wantWaitingAfter(t, &d, 15*time.Second, 0)
			if err := <-ended; !errors.Is(err, approval.ErrNobody) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestPromptsAreBoundedInNumberAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d desk
		d.attend()
		if err := d.hold(&prompt{isMessage: true}); err != nil {
			t.Fatal(err)
		}
		var last <-chan error
		for range 256 {
			last = ask(t, &d)
		}
		if err := <-ask(t, &d); err == nil || !strings.Contains(err.Error(), "256 prompts") {
			t.Errorf("got %v", err)
		}
		wantWaitingAfter(t, &d, 10*time.Minute-1, 257)
		wantWaitingAfter(t, &d, 1, 1)
		if err := <-last; err == nil {
			t.Error("silence was taken for an answer")
		}
	})
}
