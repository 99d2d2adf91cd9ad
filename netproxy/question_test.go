package netproxy

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/jail-sandbox/jail/internal/nettest"
)

func answering(yes bool, asked *nettest.Journal[string]) func(*Config) {
	return func(config *Config) {
		config.Ask = func(_ context.Context, host string, port uint16) bool {
			asked.Add(fmt.Sprint(host, ":", port))
			return yes
		}
	}
}

func TestAYesIsForOneConnectionAndANoIsFinal(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		var asked nettest.Journal[string]
		w := newWorld(t, "{}", answering(true, &asked))
		w.service("a.test", 7, nettest.Echo)
		for range 2 {
			wantEcho(t, must(way.open(w, "A.test:7"))(t), "x\n")
		}
		wantList(t, "questions", asked.All(), "a.test:7", "a.test:7")

		var refused nettest.Journal[string]
		w = newWorld(t, "{}", answering(false, &refused))
		for range 2 {
			_, err := way.open(w, "a.test:7")
			wantError(t, err)
			w.wantLast(NotAllowed)
		}
		wantList(t, "questions", refused.All(), "a.test:7")
		wantList(t, "lookups", w.lookedUp.All())
	})
}

func TestParallelConnectionsShareOneQuestion(t *testing.T) {
	policy := newWorld(t, "{}").config.Policy
	synctest.Test(t, func(t *testing.T) {
		var questions, admitted atomic.Int32
		answer := make(chan bool)
		s := New(Config{Policy: policy, Ask: func(context.Context, string, uint16) bool {
			questions.Add(1)
			return <-answer
		}})
		var clients sync.WaitGroup
		for range 20 {
			clients.Go(func() {
				if yes, _ := s.ask(t.Context(), target{"a.test", 443}); yes {
					admitted.Add(1)
				}
			})
		}
		synctest.Wait()
		answer <- true
		clients.Wait()
		if questions.Load() != 1 || admitted.Load() != 20 {
			t.Errorf("%d questions admitted %d connections", questions.Load(), admitted.Load())
		}
	})
}

func TestAYesWaitsForAConnectThatWasInterrupted(t *testing.T) {
	policy := newWorld(t, "{}").config.Policy
	synctest.Test(t, func(t *testing.T) {
		var log nettest.Journal[Connection]
		answer := make(chan bool)
		s := New(Config{Policy: policy, Observe: log.Add, Ask: func(context.Context, string, uint16) bool { return <-answer }})
		interrupted, interrupt := context.WithCancel(t.Context())
		interrupt()
		to := netip.MustParseAddrPort(publicIP + ":443")
		_, err := s.Admit(interrupted, to)
		wantError(t, err, "canceled")
		answer <- true
		close(answer)
		synctest.Wait()
		must(s.Admit(t.Context(), to))(t)(nil)
		if len(log.All()) > 0 {
			t.Errorf("logged %+v", log.All())
		}
		_, err = s.Admit(t.Context(), to)
		wantError(t, err, "not on the allowlist")
	})
}

func TestAYesDoesNotOpenWhatRulesClose(t *testing.T) {
	var asked nettest.Journal[string]
	w := newWorld(t, networkSettings(`"deniedDomains": ["bad.test"]`), answering(true, &asked))
	w.resolve("inner.test", "10.0.0.1")
	w.get("http://bad.test/").wantBlocked(Denied)
	w.get("http://169.254.169.254/").wantBlocked(NotAllowed)
	wantList(t, "questions", asked.All())
	// The person saw a name, and its owner chose the address.
	w.get("http://inner.test/").wantBlocked(PrivateAddress)
	wantList(t, "dials", w.dialled.All())
}

func TestAnOpenQuestionHoldsUpNothingElse(t *testing.T) {
	asked, withdrawn := make(chan bool, 1), make(chan bool, 1)
	w := newWorld(t, allowing("a.test"), func(config *Config) {
		config.Ask = func(ctx context.Context, _ string, _ uint16) bool {
			asked <- true
			<-ctx.Done()
			withdrawn <- true
			return false
		}
	})
	w.site("a.test", publicIP, nettest.Text("hi"))
	fmt.Fprint(w.dialProxyPort(), "CONNECT new.test:443 HTTP/1.1\r\n\r\n")
	nettest.Receive(t, "the question", asked)
	w.get("http://a.test/").want(http.StatusOK, "hi")
	w.Close()
	nettest.Receive(t, "the question's end", withdrawn)
}

func TestANameThatNobodyCanBeAskedAboutDoesNotExist(t *testing.T) {
	w := newWorld(t, "{}", answering(true, new(nettest.Journal[string])), func(config *Config) {
		config.Askable = func(host string) bool { return host == "askable.test" }
	})
	if !w.lookUpInside("askable.test").IsValid() || w.lookUpInside("other.test").IsValid() {
		t.Errorf("lookups do not follow Askable: %+v", w.log.All())
	}
}
