package serve

import "testing"

func TestAFullMailboxLosesNothingUnread(t *testing.T) {
	var office postOffice
	post := func() error { return office.post(newMessage(nil, "a", "s", "text"), false) }
	for i := range 101 {
		if err := post(); (err != nil) != (i == 100) {
			t.Fatalf("message %d: %v", i, err)
		}
	}
	if got := office.collect("s", 0, false, nil); len(got) != 100 || got[0].Seq != 1 {
		t.Fatalf("got %d messages", len(got))
	}
	if err, got := post(), office.collect("s", 100, false, nil); err != nil || len(got) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestHeldMessagesAreBoundedAndComeAfterWhatWasRead(t *testing.T) {
	var office postOffice
	first := newMessage(nil, "a", "s", "first")
	for i, m := 0, first; i <= 10; i, m = i+1, newMessage(nil, "a", "s", "more") {
		if err := office.post(m, true); (err != nil) != (i == 10) {
			t.Fatalf("message %d: %v", i, err)
		}
	}
	other := newMessage(nil, "b", "s", "other")
	if err := office.post(other, true); err != nil {
		t.Fatal(err)
	}
	after := 0
	for _, m := range []*message{other, first} {
		office.settle(m, true)
		got := office.collect("s", after, true, nil)
		if len(got) != 1 || got[0].body != m.body {
			t.Fatalf("want %q, got %+v", m.body, got)
		}
		after = got[0].Seq
	}
}
