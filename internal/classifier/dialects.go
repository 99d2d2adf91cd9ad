package classifier

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// maxTokens leaves room for a model that reasons before it answers.
const maxTokens = 2048

// A dialect is one API's form of a request and a reply.
type dialect interface {
	path() string
	sign(header http.Header, key string)
	encode(model, input string) ([]byte, error)
	// decode gives the text of a reply that the model finished by itself.
	decode(reply []byte) (string, error)
}

var errMalformed = errors.New("the reply is not in the API's format; check autoMode.api and autoMode.url")

func unfinished(reason string) error { return fmt.Errorf("the model did not finish: %.40q", reason) }

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type openAI struct{}

func (openAI) path() string { return "/chat/completions" }

func (openAI) sign(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// encode sets neither temperature nor max_tokens, which reasoning models refuse.
func (openAI) encode(model, input string) ([]byte, error) {
	return json.Marshal(struct {
		Model     string    `json:"model"`
		MaxTokens int       `json:"max_completion_tokens"`
		Messages  []message `json:"messages"`
	}{model, maxTokens, []message{{"system", instructions}, {"user", input}}})
}

func (openAI) decode(reply []byte) (string, error) {
	var body struct {
		Choices []struct {
			FinishReason string `json:"finish_reason"`
			Message      struct {
				Content string `json:"content"`
				Refusal string `json:"refusal"`
			} `json:"message"`
		} `json:"choices"`
	}
	if json.Unmarshal(reply, &body) != nil || len(body.Choices) != 1 {
		return "", errMalformed
	}
	choice := body.Choices[0]
	if choice.Message.Refusal != "" {
		return "", unfinished("refusal")
	}
	if choice.FinishReason != "stop" && choice.FinishReason != "" {
		return "", unfinished(choice.FinishReason)
	}
	return choice.Message.Content, nil
}

type anthropic struct{}

func (anthropic) path() string { return "/messages" }

func (anthropic) sign(header http.Header, key string) {
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

func (anthropic) encode(model, input string) ([]byte, error) {
	return json.Marshal(struct {
		Model     string    `json:"model"`
		MaxTokens int       `json:"max_tokens"`
		System    string    `json:"system"`
		Messages  []message `json:"messages"`
	}{model, maxTokens, instructions, []message{{"user", input}}})
}

func (anthropic) decode(reply []byte) (string, error) {
	var body struct {
		StopReason string `json:"stop_reason"`
		Content    []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	}
	if json.Unmarshal(reply, &body) != nil || body.Content == nil {
		return "", errMalformed
	}
	if body.StopReason != "end_turn" && body.StopReason != "" {
		return "", unfinished(body.StopReason)
	}
	var text string
	for _, block := range body.Content {
		if block.Type == "text" {
			text += block.Text
		}
	}
	return text, nil
}
