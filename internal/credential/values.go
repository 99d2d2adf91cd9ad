package credential

import "strings"

// IsValue reports whether text holds something shaped like a credential: a
// provider's token, a private key, an Authorization header or a URL with a
// password.
func IsValue(text string) bool {
	start, _ := find(text, 0, false)
	return start >= 0
}

// Masked is what stands in for a credential.
const Masked = "***"

// Mask replaces what [IsValue] finds, and the values of variables, options and
// headers whose names [IsName] knows.
func Mask(text string) string {
	var out strings.Builder
	done := 0
	for {
		start, end := find(text, done, true)
		if start < 0 {
			break
		}
		out.WriteString(text[done:start])
		out.WriteString(Masked)
		done = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// find returns the bounds of the first credential from offset on, or -1.
func find(text string, offset int, byName bool) (start, end int) {
	for offset < len(text) {
		wordEnd := skip(text, offset, isWordByte)
		if wordEnd == offset {
			offset++
			continue
		}
		if start, end = atWord(text, offset, wordEnd); start < end {
			return start, end
		}
		if byName {
			if start, end = namedValue(text, text[offset:wordEnd], wordEnd); start < end {
				return start, end
			}
		}
		offset = wordEnd
	}
	return -1, -1
}

func atWord(text string, start, end int) (int, int) {
	word, rest := text[start:end], text[end:]
	switch {
	case strings.HasPrefix(rest, "://"):
		return urlSecret(text, end+len("://"))
	case strings.HasSuffix(word, "-----BEGIN"):
		return privateKey(text, end-len("-----BEGIN"))
	case isToken(word):
		return start, end
	case strings.HasPrefix(word, "eyJ") && strings.HasPrefix(rest, ".eyJ"),
		word == "ya29" && isLongSuffix(rest), (word == "hvs" || word == "SG") && isLongSuffix(rest):
		return start, skip(text, end, func(c byte) bool { return c == '.' || isWordByte(c) })
	case strings.EqualFold(word, "authorization") && strings.HasPrefix(rest, ":"):
		return headerValue(text, end+1)
	case word == "Bearer" && strings.HasPrefix(rest, " "):
		if stop := skip(text, end+1, isValueByte); stop-end > 16 && text[end+1] != '$' {
			return end + 1, stop
		}
	}
	return 0, 0
}

func isLongSuffix(rest string) bool {
	return strings.HasPrefix(rest, ".") && skip(rest, 1, isWordByte) > 20
}

// isToken knows the prefixes that providers put on their tokens.
func isToken(word string) bool {
	const shortest = 20
	if len(word) < shortest {
		return false
	}
	if strings.HasPrefix(word, "AKIA") || strings.HasPrefix(word, "ASIA") {
		return len(word) == 20 && word == strings.ToUpper(word) && !strings.ContainsAny(word, "-_")
	}
	for _, prefix := range [...]string{
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "gldt-", "glptt-", "sk-ant-", "sk-proj-",
		"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-",
		"AIza", "GOCSPX-", "pypi-AgE", "dop_v1_", "doo_v1_", "dckr_pat_", "shpat_", "shpss_", "lin_api_", "sntrys_",
		"sntryu_", "tskey-", "glsa_", "ATATT3", "AGE-SECRET-KEY-1", "rubygems_", "nvapi-", "PMAK-", "jaild_",
	} {
		if strings.HasPrefix(word, prefix) {
			return true
		}
	}
	// These prefixes also start ordinary names, so the rest must look random.
	for _, prefix := range [...]string{"sk-", "npm_", "hf_", "gsk_", "xai-", "r8_", "pplx-", "sbp_", "dapi", "pul-", "figd_", "ntn_"} {
		if rest, ok := strings.CutPrefix(word, prefix); ok {
			return longestRun(rest) >= shortest
		}
	}
	return false
}

func longestRun(word string) int {
	longest := 0
	for piece := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '-' || r == '_' }) {
		longest = max(longest, len(piece))
	}
	return longest
}

// urlSecret finds the password in the URL whose authority starts at offset, or
// the path of a web hook.
func urlSecret(text string, offset int) (int, int) {
	for _, hook := range [...]string{"hooks.slack.com/services/", "discord.com/api/webhooks/"} {
		if strings.HasPrefix(text[offset:], hook) {
			return offset + len(hook), skip(text, offset, isValueByte)
		}
	}
	authority := text[offset:skip(text, offset, func(c byte) bool { return c > ' ' && c != '/' && c != '"' })]
	at := strings.LastIndexByte(authority, '@')
	if colon := strings.IndexByte(authority, ':'); 0 <= colon && colon < at {
		return offset + colon + 1, offset + at
	}
	return 0, 0
}

func privateKey(text string, start int) (int, int) {
	const longestLabel = 48
	if !strings.Contains(text[start:min(len(text), start+longestLabel)], "PRIVATE KEY") {
		return 0, 0
	}
	if body := strings.Index(text[start:], "-----END "); body >= 0 {
		label := start + body + len("-----END ")
		if dashes := strings.Index(text[label:], "-----"); dashes >= 0 {
			return start, label + dashes + len("-----")
		}
	}
	return start, len(text)
}

// headerValue finds a header's value, after its scheme if it has one.
func headerValue(text string, offset int) (int, int) {
	start := skip(text, offset, isSpace)
	end := skip(text, start, isValueByte)
	switch strings.ToLower(text[start:end]) {
	case "bearer", "basic", "token", "digest", "negotiate", "apikey":
		start = skip(text, end, isSpace)
		end = skip(text, start, isValueByte)
	}
	return unlessReference(text, start, end)
}

// namedValue finds the value in NAME=value, --name value, Name: value or
// "name": "value".
func namedValue(text, name string, offset int) (int, int) {
	rest := text[offset:]
	switch {
	case (name == "-u" || name == "--user") && strings.HasPrefix(rest, " "):
		start, end := valueAt(text, offset+1)
		if user, password, ok := strings.Cut(text[start:end], ":"); ok && strings.Trim(password, "0123456789") != "" {
			return unlessReference(text, start+len(user)+1, end)
		}
		return 0, 0
	case strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, ": "):
		offset++
	case strings.HasPrefix(rest, `":`):
		offset += 2
	case !strings.HasPrefix(name, "--") || !strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, " -"):
		return 0, 0
	}
	if !IsName(name) {
		return 0, 0
	}
	if rest[0] != '=' {
		offset = skip(text, offset, isSpace)
	}
	start, end := valueAt(text, offset)
	return unlessReference(text, start, end)
}

func valueAt(text string, offset int) (int, int) {
	if offset < len(text) && (text[offset] == '"' || text[offset] == '\'') {
		// A quote that is followed by a space more likely ends a string.
		if length := strings.IndexByte(text[offset+1:], text[offset]); length >= 0 && !isSpace(text[offset+1]) {
			return offset + 1, offset + 1 + length
		}
	}
	return offset, skip(text, offset, isValueByte)
}

// unlessReference leaves $NAME and $(command) readable. They are no secret, and
// masking them would hide what ran.
func unlessReference(text string, start, end int) (int, int) {
	value := text[start:end]
	if strings.HasPrefix(value, "$") || strings.Contains(value, "$(") || strings.Contains(value, "`") {
		return 0, 0
	}
	return start, end
}

func skip(text string, offset int, over func(byte) bool) int {
	for offset < len(text) && over(text[offset]) {
		offset++
	}
	return offset
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

func isValueByte(c byte) bool { return c > ' ' && strings.IndexByte("\"'`;&|<>()", c) < 0 }

func isSpace(c byte) bool { return c == ' ' || c == '\t' }
