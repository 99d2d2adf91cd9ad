//go:build linux && realruntimes

package runtimes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A toolCall is one turn of the script. Text is the input of a free-form tool.
type toolCall struct {
	name  string
	input object
	text  string
}

// A model asks for a fixed series of tool calls, in the Anthropic, OpenAI or
// Gemini protocol, and keeps the results that it is shown.
type model struct {
	url    string
	script []toolCall

	mu      sync.Mutex
	results []string
}

func startModel(t *testing.T, script []toolCall) *model {
	m := &model{script: script}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) seen() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results
}

type modelRequest struct {
	Tools    []json.RawMessage
	Messages []struct{ Content json.RawMessage }
	Input    []json.RawMessage
	Contents []struct{ Parts []json.RawMessage }
}

func (r modelRequest) toolResults() (results []string) {
	items := r.Input
	for _, message := range r.Messages {
		var blocks []json.RawMessage
		_ = json.Unmarshal(message.Content, &blocks) // Plain text holds no result.
		items = append(items, blocks...)
	}
	for _, content := range r.Contents {
		items = append(items, content.Parts...)
	}
	for _, item := range items {
		var kind struct {
			Type             string
			FunctionResponse json.RawMessage
		}
		_ = json.Unmarshal(item, &kind)
		if kind.Type == "tool_result" || strings.HasSuffix(kind.Type, "_call_output") || kind.FunctionResponse != nil {
			results = append(results, string(item))
		}
	}
	return results
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request modelRequest
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	results := request.toolResults()
	var next *toolCall
	// A request with no tools is for a title or the like.
	if len(request.Tools) > 0 {
		m.mu.Lock()
		m.results = results
		m.mu.Unlock()
		if len(results) < len(m.script) {
			next = &m.script[len(results)]
		}
	}
	turn := geminiTurn
	if strings.Contains(r.URL.Path, "/messages") {
		turn = anthropicTurn
	} else if strings.Contains(r.URL.Path, "/responses") {
		turn = openAITurn
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range turn(fmt.Sprint("toolu_", len(results)), next) {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func anthropicTurn(id string, call *toolCall) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if call != nil {
		block = object{"type": "tool_use", "id": id, "name": call.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(call.input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func openAITurn(id string, call *toolCall) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "done"}}}
	if call != nil && call.input == nil {
		item = object{"type": "custom_tool_call", "call_id": id, "name": call.name, "input": call.text}
	} else if call != nil {
		item = object{"type": "function_call", "call_id": id, "name": call.name, "arguments": encode(call.input)}
	}
	return []object{{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": object{"id": id}}}
}

func geminiTurn(_ string, call *toolCall) []object {
	part := object{"text": "done"}
	if call != nil {
		part = object{"functionCall": object{"name": call.name, "args": call.input}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
