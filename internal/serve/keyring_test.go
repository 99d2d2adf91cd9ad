package serve

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyATicketExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var keys keyring
		ticket, _ := keys.issue(&grant{Scope: scopeTicket})
		owner, _ := keys.issue(&grant{Scope: scopeOwner})
		if time.Sleep(2*time.Minute - 1); keys.find(ticket) == nil {
			t.Error("the ticket expired early")
		}
		if time.Sleep(time.Nanosecond); keys.find(ticket) != nil || keys.find(owner) == nil || keys.find("") != nil {
			t.Errorf("got %v, %v and %v", keys.find(ticket), keys.find(owner), keys.find(""))
		}
	})
}

func TestTokensAreBoundedForEachScope(t *testing.T) {
	var keys keyring
	for i := range 4097 {
		if _, err := keys.issue(&grant{Scope: scopeAgent}); (err != nil) != (i == 4096) {
			t.Fatalf("token %d: %v", i, err)
		}
	}
	if _, err := keys.issue(&grant{Scope: scopeConsole}); err != nil {
		t.Error(err)
	}
}
