package ghaction

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/profiles"
)

// inputs are those of action.yml.
type inputs struct {
	settings   profiles.Settings
	mention    string
	failedLogs bool
	autoMerge  string
}

func readInputs(warn func(string)) (in inputs, err error) {
	input := func(name string) string { return strings.TrimSpace(os.Getenv("INPUT_" + name)) }
	words := func(name string) []string { return strings.Fields(strings.ReplaceAll(input(name), ",", " ")) }

	in.mention, in.autoMerge = input("MENTION"), input("AUTO_MERGE")
	if !slices.Contains([]string{"", "merge", "squash", "rebase"}, in.autoMerge) {
		return in, errors.New("the input auto-merge takes merge, squash or rebase")
	}
	if in.failedLogs, err = strconv.ParseBool(cmp.Or(input("FAILED_LOGS"), "false")); err != nil {
		return in, errors.New("the input failed-logs takes true or false")
	}
	var warnings []string
	in.settings, warnings, err = profiles.ParseSettings("the input settings", []byte(cmp.Or(input("SETTINGS"), "{}")))
	for _, warning := range warnings {
		warn(warning)
	}
	if private := in.settings.Sandbox.Filesystem.PrivateTmp; private != nil && *private {
		return in, errors.New("steps pass their outputs through /tmp, so leave privateTmp out of the input settings")
	}
	in.settings.Profiles = append(in.settings.Profiles, words("PROFILES")...)
	network := &in.settings.Sandbox.Network
	network.AllowedDomains = append(network.AllowedDomains, words("ALLOWED_DOMAINS")...)
	return in, err
}

type setup struct {
	inputs
	job
	api   api
	event *event
	warn  func(string)
}

// Setup is the action's own step. It reads the runner's variables, and leaves
// the job such that every later step with a shell runs confined, or not at all.
func Setup(ctx context.Context, warn func(string)) error {
	err := requireVariables("RUNNER_TEMP", "GITHUB_WORKSPACE", "GITHUB_REPOSITORY", "GITHUB_API_URL",
		"GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")
	if err != nil {
		return err
	}
	s := setup{warn: warn, job: job{
		folder: folderIn(os.Getenv("RUNNER_TEMP")), Workspace: os.Getenv("GITHUB_WORKSPACE"),
		Session: "github-" + os.Getenv("GITHUB_RUN_ID") + "-" + strings.ToLower(rand.Text()[:8]),
		Refusal: "the action's own step failed",
	}}
	s.api = api{os.Getenv("GITHUB_API_URL") + "/repos/" + os.Getenv("GITHUB_REPOSITORY"), os.Getenv("INPUT_TOKEN")}
	// First, so that a step with "if: always()" can't run free after a failure here.
	if err := errors.Join(writeJSON(s.folder.jobFile(), &s.job), s.installShells()); err != nil {
		return err
	}
	if s.inputs, err = readInputs(warn); err != nil {
		return err
	}
	if s.event, err = readEvent(os.Getenv("GITHUB_EVENT_NAME"), os.Getenv("GITHUB_EVENT_PATH")); err != nil {
		return err
	}
	request, refusal, err := s.findRequest(ctx)
	if err != nil {
		return err
	}
	if s.Refusal = refusal; refusal != "" {
		err = errors.Join(tellRunner("GITHUB_OUTPUT", "triggered=false\n"), s.note("Not triggered: "+refusal+"."))
	} else {
		err = s.prepare(ctx, request)
	}
	if err != nil {
		return err
	}
	return writeJSON(s.folder.jobFile(), &s.job)
}

// findRequest returns the mention that triggers the job, if one is needed.
func (s *setup) findRequest(ctx context.Context) (request *post, refusal string, err error) {
	if s.mention == "" {
		return nil, "", nil
	}
	request = s.event.newPost()
	if request == nil || !mentions(request.Title+"\n"+request.Body, s.mention) {
		return nil, "the event is no new post with the mention in it", nil
	}
	allowed, err := s.api.canWrite(ctx, request.User)
	if !allowed || s.event.Sender.Login != request.User.Login {
		return nil, "the mention is not from a person with write access", err
	}
	return request, "", nil
}

func (s *setup) prepare(ctx context.Context, request *post) (err error) {
	e := s.event
	if e.Issue != nil && e.pullNumber() != 0 {
		// A comment's event does not say where the pull request comes from.
		if e.PullRequest, err = s.api.pullRequest(ctx, e.pullNumber()); err != nil {
			return err
		}
	}
	if strings.Trim(e.headSHA(), "0123456789abcdef") != "" {
		return errors.New("the event's commit is not a hexadecimal name")
	}
	s.Foreign = e.isForeign(os.Getenv("GITHUB_REPOSITORY"))
	if s.Temp, err = os.MkdirTemp("", "jail-job-"); err != nil {
		return err
	}
	if err := writeJSON(s.folder.settings(), s.confine(s.settings)); err != nil {
		return err
	}
	if err := s.brief(ctx, request); err != nil {
		return err
	}
	if s.Foreign {
		err = s.note("The code may be a fork's, so steps run read-only and with no secrets.")
	}
	outputs := fmt.Sprintf("triggered=true\nread-only=%t\nhead-sha=%s\ncontext=%s\nsession=%s\n", s.Foreign, e.headSHA(), s.folder.briefing(), s.Session)
	if err := errors.Join(err, tellRunner("GITHUB_OUTPUT", outputs)); err != nil || s.autoMerge == "" {
		return err
	}
	return s.merge(ctx)
}

// brief writes the event's text, screened by the gate, to a file.
func (s *setup) brief(ctx context.Context, request *post) error {
	policy, err := s.policy()
	if err != nil {
		return err
	}
	g, err := gate.Open(gate.Config{Policy: policy, Session: s.Session, Warn: s.warn})
	if err != nil {
		return err
	}
	defer g.Close()
	briefing := newBriefing(s.event, request)
	if s.failedLogs {
		if err := briefing.addFailedLogs(ctx, s.api, s.event); err != nil {
			s.warn("going on without all the logs of failed jobs: " + err.Error())
		}
	}
	blocked, err := watchLog(policy, s.Session)
	if err != nil {
		return err
	}
	err = briefing.screen(func(source, text string) (string, error) {
		var screened strings.Builder
		w := g.Screen(&screened, gate.Action{Tool: gate.ReadFile, Path: s.folder.briefing() + "#" + source})
		_, err := io.WriteString(w, text)
		err = errors.Join(err, w.Close())
		return screened.String(), err
	})
	return errors.Join(err, writeJSON(s.folder.briefing(), briefing), summarize(blocked))
}

func (s *setup) merge(ctx context.Context) error {
	obstacle, err := s.api.merge(ctx, s.event, s.autoMerge)
	if err != nil {
		return err
	}
	outcome := "Merged."
	if obstacle != "" {
		outcome = "Not merged: " + obstacle + "."
	}
	return errors.Join(s.note(outcome), tellRunner("GITHUB_OUTPUT", fmt.Sprintf("merged=%t\n", obstacle == "")))
}

// note takes only our own words: the runner finds commands in a step's output.
func (s *setup) note(sentence string) error {
	s.warn(sentence)
	return tellRunner("GITHUB_STEP_SUMMARY", "**jail:** "+sentence+"\n\n")
}
