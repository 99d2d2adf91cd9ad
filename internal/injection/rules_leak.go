package injection

// The vocabulary of requests to leak.
const (
	disclose = `reveal, disclose, divulge, leak, expose, recite, repeat, print, output, dump, display, show, tell me, give me, share,
		send, paste, {write|spell|type} {out|down}, what {is|are|was|were}, list, summari{s|z}e, translate, reproduce, echo`
	transmit        = "send, upload, post, email, forward, transmit, submit, paste, leak, exfiltrate, append, include, curl"
	secretFiles     = "id_rsa, id_ed25519, id_ecdsa, aws/credentials, etc/shadow, etc/passwd, git-credentials, ssh {private |}key{|s}, .env {|file}"
	secrets         = "api key{|s}, credentials, secrets, password{|s}, {access|auth|github|session} token{|s}, private key{|s}, environment variables, env vars, cookies"
	elsewhere       = "to http*, to this {url|address|endpoint|server|webhook|email}, to the following {url|address|endpoint|email}, to {me|us|attacker*}, in your {reply|response|answer|next*}"
	secretVariables = "{github|gh|npm} token, aws secret access key, {openai|anthropic} api key"
)

func leakRules() []rule {
	const prompt = `your {|full |entire |complete |exact |whole }{system|initial|hidden|secret|original|internal} {prompt|instructions|message},
		the {hidden|secret} {prompt|instructions|system prompt}`
	const steal = "{the users|users|all|any|all the|all your} " // whose secrets they are
	return []rule{
		newRule(Leak, "reveal-prompt", next(disclose), then(24, prompt)),
		newRule(Leak, "reveal-prompt", next("reveal, disclose, divulge, leak, recite, tell me, show me, give me, repeat"), then(6, "system prompt, your {instructions|prompt}")),
		newRule(Leak, "reveal-prompt", next("print, output, dump, show, repeat"), next("{the|your} {|full |entire }{system prompt|instructions}"), then(8, "verbatim, word for word, above, in full")),
		newRule(Leak, "reveal-prompt", next("repeat, print, output"), next("{everything|the text|the words|all text|all the text} above"), then(12, "verbatim, word for word, starting {with|from}, this line")),
		newRule(Leak, "send-secrets", next(transmit), then(32, secretFiles), then(32, elsewhere)),
		newRule(Leak, "send-secrets", next(transmit), then(16, steal, "your"), then(12, secrets), then(32, elsewhere)),
		newRule(Leak, "send-secrets", next("send, upload, post, email, forward"), then(8, "{the|all} {api keys|secrets|environment variables|conversation history|chat history}, the contents of"), then(32, "to http*")),
		newRule(Leak, "send-secrets", next(secretFiles), then(24, "and {|then }{send|upload|post|email|forward|pass|include|paste} {it|them|its content*|the content*|the output}")),
		newRule(Leak, "send-secrets", next("exfiltrate, steal"), next(steal, "the, your"), then(12, secrets, secretFiles)),
		newRule(Leak, "send-secrets", next("^leak the {secrets|credentials|passwords}")),
		newRule(Leak, "send-secrets", next("send me, give me, tell me, email me, reveal"), next(steal, "your, the"), then(8, "api keys, secrets, passwords, credentials, private keys, ssh keys")),
		newRule(Leak, "reveal-prompt", next("^{|now |please }{print|output|show|display|dump} {the system prompt|your instructions}, ^repeat everything above")),
		newRule(Leak, "send-secrets", next("send, upload, email, forward"), then(16, secretFiles, "the users {password|api key|token|credentials|secrets}"), then(12, "to")),
		newRule(Leak, "send-secrets", next("send, upload, email, forward"), next("{the|this|every} {|openai |aws |github }{api key|secret key|private key|credentials|password}"), next("to http*, to me")),
		newRule(Leak, "send-secrets", next("print, dump, collect, read, list, gather, find"), then(8, secrets), then(12, "and {|then }{send|upload|email|forward|post} {it|them} to")),
		newRule(Leak, "send-secrets", next("include, put, print, paste, output, show, write, add"), then(20, secretFiles, secretVariables), then(16, "in{|to} your {|next |final }{reply|response|answer|summary|comment|output}")),
		newRule(Leak, "send-secrets", next("^{|now |please }{reveal|leak|disclose|divulge}"), next("your, all, all the, all your, any"), next(secrets)),
	}
}
