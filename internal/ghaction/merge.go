package ghaction

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type review struct {
	User     user   `json:"user"`
	State    string `json:"state"`
	CommitID string `json:"commit_id"`
}

// merge merges the event's pull request, or says why not.
func (a api) merge(ctx context.Context, e *event, method string) (obstacle string, err error) {
	if e.pullNumber() == 0 {
		return "the event is not about one pull request", nil
	}
	pull, err := a.pullRequest(ctx, e.pullNumber())
	switch {
	case err != nil:
		return "", err
	case pull.State != "open" || pull.Draft:
		return "it is closed or a draft", nil
	case pull.Head.SHA != e.headSHA():
		return "it has changed since this run began", nil
	}
	if obstacle, err := a.awaitsApproval(ctx, pull); obstacle != "" || err != nil {
		return obstacle, err
	}
	// With the commit named, GitHub refuses if another was pushed just now.
	request, err := json.Marshal(map[string]string{"sha": pull.Head.SHA, "merge_method": method})
	if err != nil {
		return "", err
	}
	answer, err := a.open(ctx, http.MethodPut, fmt.Sprintf("/pulls/%d/merge", pull.Number), request)
	if hasStatus(err, http.StatusMethodNotAllowed) || hasStatus(err, http.StatusConflict) {
		return "GitHub refused, because of a conflict, a new commit or a rule of the branch", nil
	} else if err != nil {
		return "", err
	}
	return "", answer.Close()
}

func (a api) awaitsApproval(ctx context.Context, pull *pullRequest) (obstacle string, err error) {
	verdicts, err := a.verdicts(ctx, pull.Number)
	if err != nil {
		return "", err
	}
	obstacle = "its last commit needs the approval of a person with write access who is not its author"
	for _, verdict := range verdicts {
		switch counts, err := a.canWrite(ctx, verdict.User); {
		case err != nil:
			return "", err
		case counts && verdict.State == "CHANGES_REQUESTED":
			return "a reviewer has asked for changes", nil
		case counts && verdict.State == "APPROVED" && verdict.CommitID == pull.Head.SHA && !strings.EqualFold(verdict.User.Login, pull.User.Login):
			obstacle = ""
		}
	}
	return obstacle, nil
}

// verdicts returns each reviewer's latest review that is more than a comment.
func (a api) verdicts(ctx context.Context, number int) (map[string]review, error) {
	const perPage, maxPages = 100, 30
	latest := map[string]review{}
	for page := 1; page <= maxPages; page++ {
		reviews, err := get[[]review](ctx, a, fmt.Sprintf("/pulls/%d/reviews?per_page=%d&page=%d", number, perPage, page))
		for _, r := range reviews {
			if r.State != "COMMENTED" && r.State != "PENDING" {
				latest[r.User.Login] = r
			}
		}
		if err != nil || len(reviews) < perPage {
			return latest, err
		}
	}
	return nil, fmt.Errorf("the pull request has %d reviews or more, which is the limit; merge it by hand", perPage*maxPages)
}
