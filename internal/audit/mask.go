package audit

// TODO: call credential.Mask once that package exists.
func mask(text string) string { return text }

func maskWords(words []string) []string { return words }
