package gate

// screenText is where text from a hook or a model will meet the scanner.
func (g *Gate) screenText(text string, _ Action) string { return text }
