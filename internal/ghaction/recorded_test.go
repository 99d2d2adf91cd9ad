//go:build recorded

package ghaction

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
)

// recorded reads an event by other members than those that the action uses.
type recorded struct {
	Action     string
	Repository struct {
		ID       int64
		FullName string `json:"full_name"`
	}
	Issue struct {
		PullRequest struct{ URL string } `json:"pull_request"`
	}
	PullRequest struct {
		Head struct{ Repo struct{ ID int64 } }
	} `json:"pull_request"`
	WorkflowRun struct {
		Head struct{ ID int64 } `json:"head_repository"`
	} `json:"workflow_run"`
}

// scripts/test-action runs this on the events that Octokit has recorded.
func TestRecordedEvents(t *testing.T) {
	content, err := os.ReadFile(os.Getenv("JAIL_TEST_EVENTS"))
	var kinds []struct {
		Name     string
		Examples []json.RawMessage
	}
	if err != nil || json.Unmarshal(content, &kinds) != nil {
		t.Fatalf("JAIL_TEST_EVENTS names no list of events: %v", err)
	}
	var events, posts, foreign int
	for _, kind := range kinds {
		for i, example := range kind.Examples {
			e, want := &event{name: kind.Name}, recorded{}
			if err := json.Unmarshal(example, e); err != nil || json.Unmarshal(example, &want) != nil {
				t.Fatalf("%s %d: %v", kind.Name, i, err)
			}
			events++
			if p := e.newPost(); p != nil {
				if posts++; p.User.Login == "" || p.User.Type == "" || !slices.Contains([]string{"created", "submitted", "opened"}, want.Action) {
					t.Errorf("%s %d: got the post %+v", kind.Name, i, p)
				}
			}
			if want.Issue.PullRequest.URL != "" && e.pullNumber() == 0 {
				t.Errorf("%s %d: its pull request was missed", kind.Name, i)
			}
			if head := want.PullRequest.Head.Repo.ID + want.WorkflowRun.Head.ID; head != 0 {
				got := e.isForeign(want.Repository.FullName)
				if got != (head != want.Repository.ID) || len(e.headSHA()) != 40 {
					t.Errorf("%s %d: got foreign=%t at %q", kind.Name, i, got, e.headSHA())
				}
				if got {
					foreign++
				}
			}
		}
	}
	if t.Logf("%d events, %d new posts, %d from forks", events, posts, foreign); posts == 0 {
		t.Error("no event is a new post")
	}
}
