package audit

import (
	"strings"

	"github.com/jail-sandbox/jail/internal/credential"
)

func mask(text string) string { return credential.Mask(text) }

// maskWords masks each word, and wholly masks one that only the word before
// it shows to be a secret, as after --password.
func maskWords(words []string) []string {
	masked := make([]string, len(words))
	for i, word := range words {
		masked[i] = mask(word)
		if i == 0 || word == "" || !strings.HasPrefix(words[i-1], "-") {
			continue
		}
		option := words[i-1] + " "
		if together := mask(option + word); together != mask(words[i-1])+" "+masked[i] {
			// Quoted, a value with spaces in it is masked to its end.
			value := "'" + strings.ReplaceAll(word, "'", "") + "'"
			masked[i] = strings.TrimPrefix(together, option)
			if whole := mask(option + value); whole != option+value {
				masked[i] = strings.Trim(strings.TrimPrefix(whole, option), "'")
			}
		}
	}
	return masked
}
