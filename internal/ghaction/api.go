package ghaction

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const maxAnswer = 16 << 20

// An api is GitHub's REST API for one repository.
type api struct {
	url, token string
}

// A statusError is an answer other than success.
type statusError struct {
	request string
	status  int
}

func (e statusError) Error() string {
	text := fmt.Sprintf("GitHub answered %d %s to %s", e.status, http.StatusText(e.status), e.request)
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		text += "; check the token and the job's permissions"
	}
	return text
}

func hasStatus(err error, status int) bool {
	answer, ok := errors.AsType[statusError](err)
	return ok && answer.status == status
}

// open returns the body of a successful answer.
func (a api) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Authorization", "Bearer "+a.token)
	// Logs are a redirect to another host, to which the client sends no token.
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("asking GitHub for %s: %w", path, failure.Err) // without the URL, which may be signed
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, errors.Join(statusError{method + " " + path, response.StatusCode}, response.Body.Close())
	}
	return response.Body, nil
}

func get[T any](ctx context.Context, a api, path string) (answer T, err error) {
	body, err := a.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	if err := json.NewDecoder(io.LimitReader(body, maxAnswer)).Decode(&answer); err != nil {
		return answer, fmt.Errorf("GitHub's answer to %s is malformed: %w", path, err)
	}
	return answer, nil
}

// canWrite asks the API, since an event's author_association also covers
// members and collaborators who may only read. A bot never counts.
func (a api) canWrite(ctx context.Context, who user) (bool, error) {
	if who.Type != "User" || who.Login == "" {
		return false, nil
	}
	answer, err := get[struct{ Permission string }](ctx, a, "/collaborators/"+url.PathEscape(who.Login)+"/permission")
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil && (answer.Permission == "write" || answer.Permission == "admin"), err
}

func (a api) pullRequest(ctx context.Context, number int) (*pullRequest, error) {
	pull, err := get[pullRequest](ctx, a, fmt.Sprint("/pulls/", number))
	return &pull, err
}
