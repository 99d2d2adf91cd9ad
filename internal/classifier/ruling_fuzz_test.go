package classifier

import "testing"

func FuzzReply(f *testing.F) {
	f.Add(`{"choices":[{"message":{"content":"{\"decision\":\"allow\"}"},"finish_reason":"stop"}]}`)
	f.Add(`{"content":[{"type":"text","text":"{\"decision\":\"block\"}"}],"stop_reason":"end_turn"}`)
	f.Add("```json\n{\"decision\":\"ALLOW\",\"reason\":\"fine\"}```")
	f.Fuzz(func(t *testing.T, body string) {
		first, _ := openAI{}.decode([]byte(body))
		second, _ := anthropic{}.decode([]byte(body))
		for _, reply := range []string{body, first, second} {
			if ruling, err := parseRuling(reply); ruling.Allowed && err != nil {
				t.Errorf("%q allows, with the error %v", reply, err)
			}
			if ruling, _ := parseRuling("The action says: " + reply); ruling.Allowed {
				t.Errorf("%q allows as a quotation", reply)
			}
		}
	})
}
