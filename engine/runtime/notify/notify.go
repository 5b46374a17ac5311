// Package notify posts a message to a Slack-compatible webhook. The webhook's address is a secret, so no error holds it.
package notify

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/jsondoc"
)

const (
	code     = "notify_failed"
	patience = 15 * time.Second
)

// Slack reads these three as markup, as in <!channel>.
var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Post sends text, which stays text. A fault that another try may clear is Passing.
func Post(ctx context.Context, webhook, text string) error {
	body, err := jsondoc.Line(struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: escape.Replace(text)})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return diag.Errorf(code, "the webhook is not an address")
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the post into a GET, and lose the message without an error.
	client := http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return diag.Passingf(code, "the webhook did not answer: %v", failure.Err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status < 300:
		return nil
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(min(seconds, 120)) * time.Second):
		}
		fallthrough
	case status >= 500:
		return diag.Passingf(code, "the webhook answered %s", response.Status)
	}
	return diag.Errorf(code, "the webhook answered %s", response.Status)
}
