package ghaction

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These types are the parts of GitHub's events and answers that are used.
type (
	user struct {
		Login string `json:"login"`
		Type  string `json:"type"`
	}
	repository struct {
		FullName string `json:"full_name"`
	}
	// A post is a comment or a review, or the text of an issue or pull request.
	post struct {
		User  user   `json:"user"`
		Title string `json:"title"`
		Body  string `json:"body"`
	}
	pullRequest struct {
		post
		Number int    `json:"number"`
		State  string `json:"state"`
		Draft  bool   `json:"draft"`
		Head   struct {
			Ref  string     `json:"ref"`
			SHA  string     `json:"sha"`
			Repo repository `json:"repo"`
		} `json:"head"`
	}
	issue struct {
		post
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	}
	workflowRun struct {
		ID             int64         `json:"id"`
		HeadSHA        string        `json:"head_sha"`
		HeadRepository repository    `json:"head_repository"`
		PullRequests   []pullRequest `json:"pull_requests"`
	}
)

// An event is what started the workflow.
type event struct {
	name string

	Action      string       `json:"action"`
	Sender      user         `json:"sender"`
	Comment     *post        `json:"comment"`
	Review      *post        `json:"review"`
	Issue       *issue       `json:"issue"`
	PullRequest *pullRequest `json:"pull_request"`
	WorkflowRun *workflowRun `json:"workflow_run"`
}

func readEvent(name, path string) (*event, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading GITHUB_EVENT_PATH: %w", err)
	}
	e := &event{name: name}
	if err := json.Unmarshal(content, e); err != nil {
		return nil, fmt.Errorf("GITHUB_EVENT_PATH %s is not a GitHub event: %w", path, err)
	}
	return e, nil
}

// newPost is what was just written, or nil. An edit does not count: its author
// and its editor may differ, and it would start a job again.
func (e *event) newPost() *post {
	switch e.name + " " + e.Action {
	case "issue_comment created", "pull_request_review_comment created", "commit_comment created", "discussion_comment created":
		return e.Comment
	case "pull_request_review submitted":
		return e.Review
	case "issues opened":
		if e.Issue != nil {
			return &e.Issue.post
		}
	case "pull_request opened", "pull_request_target opened":
		if e.PullRequest != nil {
			return &e.PullRequest.post
		}
	}
	return nil
}

// pullNumber is the pull request that the event is about, or 0.
func (e *event) pullNumber() int {
	switch {
	case e.PullRequest != nil:
		return e.PullRequest.Number
	case e.Issue != nil && e.Issue.PullRequest != nil:
		return e.Issue.Number
	case e.WorkflowRun != nil && len(e.WorkflowRun.PullRequests) == 1:
		return e.WorkflowRun.PullRequests[0].Number
	}
	return 0
}

func (e *event) headSHA() string {
	switch {
	case e.WorkflowRun != nil:
		return e.WorkflowRun.HeadSHA
	case e.PullRequest != nil:
		return e.PullRequest.Head.SHA
	}
	return ""
}

// isForeign reports whether the code at issue may be from outside the
// repository. A deleted fork has no name, and a check does not say whose it is.
func (e *event) isForeign(repository string) bool {
	switch {
	case e.WorkflowRun != nil:
		return !strings.EqualFold(e.WorkflowRun.HeadRepository.FullName, repository)
	case e.PullRequest != nil:
		return !strings.EqualFold(e.PullRequest.Head.Repo.FullName, repository)
	}
	return strings.HasPrefix(e.name, "pull_request") || e.name == "workflow_run" || e.name == "check_run" || e.name == "check_suite"
}

// mentions reports whether the author says phrase in their own words. Quoting
// someone else's request must not lend it the author's rights.
func mentions(text, phrase string) bool {
	fenced := false
	for line := range strings.Lines(strings.ToLower(withoutComments(text))) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		} else if !fenced && !strings.HasPrefix(line, ">") && hasWord(line, strings.ToLower(phrase)) {
			return true
		}
	}
	return false
}

// withoutComments removes what GitHub does not show.
func withoutComments(text string) string {
	var shown strings.Builder
	for text != "" {
		before, comment, _ := strings.Cut(text, "<!--")
		shown.WriteString(before)
		_, text, _ = strings.Cut(comment, "-->")
	}
	return shown.String()
}

func hasWord(line, word string) bool {
	joins := func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_/", r)
	}
	for at := range len(line) {
		after, found := strings.CutPrefix(line[at:], word)
		if found && !joins(utf8.DecodeLastRuneInString(line[:at])) && !joins(utf8.DecodeRuneInString(after)) && strings.Count(line[:at], "`")%2 == 0 {
			return true
		}
	}
	return false
}
