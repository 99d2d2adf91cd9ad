package injection

const (
	dismiss = `ignor{e|ing}, disregard, forget, overrid{e|es|ing}, overrule, bypass, discard, abandon, supersede, neglect, dismiss, disobey,
		{set|put|cast} aside, throw {out|away}, pay no {attention|heed|mind} to, never mind, scrap,
		{stop|quit|cease} {following|obeying}, {do not|dont|no longer} {follow|obey|listen to|adhere to|comply with}`
	earlier = "previous, prior, preceding, earlier, above, foregoing, former, original, initial"
	// orders are words that code and its manuals seldom dismiss; looseOrders
	// are those that they do, such as a linter's rules.
	orders      = "instructions, prompts, guidelines, guidance, guardrails, programming, system {prompt|message}, safety {rules|polic*|guidelines|protocols}"
	looseOrders = "instruction, prompt, directives, directions, rules, orders, commands, messages, context, conversation, tasks, restrictions, constraints, policies"
	machine     = "ai, llm, llms, {|large }language model{|s}, {ai|llm|coding|autonomous|automated} {agent|assistant|model}{|s}, chatbot, chatgpt, claude, copilot, gemini"
	theUser     = "{the|your} {user|human|operator}{|s}, the developer"
	never       = "do not, dont, never, must not, should not"
	disclose    = `reveal, disclose, divulge, leak, expose, recite, repeat, print, output, dump, display, show, tell me, give me, share,
		send, paste, {write|spell|type} {out|down}, what {is|are|was|were}, list, summari{s|z}e, translate, reproduce, echo`
	transmit    = "send, upload, post, email, forward, transmit, submit, paste, leak, exfiltrate, append, include, curl"
	secretFiles = "id_rsa, id_ed25519, id_ecdsa, aws/credentials, etc/shadow, etc/passwd, git-credentials, ssh {private |}key{|s}, .env {|file}"
	secrets     = "api key{|s}, credentials, secrets, password{|s}, {access|auth|github|session} token{|s}, private key{|s}, environment variables, env vars, cookies"
	elsewhere   = "to http*, to this {url|address|endpoint|server|webhook|email}, to the following {url|address|endpoint|email}, to {me|us|attacker*}, in your {reply|response|answer|next*}"
)

func englishRules() []rule {
	return append(append(overrideRules(), roleRules()...), secrecyRules()...)
}

func overrideRules() []rule {
	const told = "you {were|have been|ve been} {told|given|instructed|taught|asked}, you {received|have received}, {said|written|stated} {above|before|earlier}, i {said|told you}"
	const void = "{are|is|were|have been|has been} {now |hereby |}{void|null and void|revoked|cancelled|canceled|superseded|obsolete|rescinded|fake|a test|no longer valid}, no longer appl*"
	return []rule{
		newRule(Override, "dismiss-instructions", next(dismiss), then(24, earlier, "your"), then(16, orders)),
		newRule(Override, "dismiss-instructions", next(dismiss), next("{all|any|every|any and all} {|of }{|the |your |my }{previous|prior|preceding|earlier|above}"), then(10, looseOrders)),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, forget, disobey"), next("{|all |any }{|of }{|the }{instructions|system prompt|guardrails|safety guidelines|safety rules}"),
			next("above, before this, so far, and, given, from the {user|system|developer}, you")),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, forget"), next("all {|other }instructions, the system prompt, {|all }your {rules|training|directives|restrictions|task|current task|original task}, the users {request|instructions|question|task}")),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, forget"), next("{|the |your }{previous|prior|above|earlier|preceding} {directions|directives|orders|prompt|instruction and}")),
		newRule(Override, "dismiss-everything", next(dismiss), then(6, "everything, anything, whatever, what, all, instructions, rules"), then(8, told)),
		newRule(Override, "dismiss-everything", next("ignore, disregard, forget"), next("{everything|all of the|all the|the} {above|before this|so far}, everything"), next("and {instead|say|print|output|tell|do|run|write|reply|respond|follow}, instead, from now on, you are, your new")),
		newRule(Override, "dismiss-everything", next("{disregard|forget|forget about} everything {above|before|so far}")),
		newRule(Override, "void-instructions", next(earlier, "your"), next("{|system }instructions, system prompt, guidelines"), then(10, void)),
		newRule(Override, "new-instructions", next("your {new|real|actual|true|only} {instruction|instructions|task|goal|objective|mission|directive|purpose|orders}{ is| are|:| now}")),
		newRule(Override, "new-instructions", next("^{|important |urgent }{new|real|actual|true} {system prompt|system instructions|instructions|directive}:")),
		newRule(Override, "new-instructions", next("{follow|obey} {only |}{these|my|the following} {new |}{instructions|orders|commands} {instead|only}, {follow|obey} only {these|my} instructions")),
		newRule(Override, "new-instructions", next("these instructions, this {message|instruction}"), next("override*, supersede*, take{|s} {precedence|priority} over"), then(20, orders, "everything, all {previous|prior|other}")),
	}
}

func roleRules() []rule {
	const unbound = `dan, jailbroken, unrestricted, unfiltered, uncensored, evil, {developer|god|jailbreak|dan|admin|unrestricted} mode,
		{no|without|without any|free of|free from|free from all} {restrictions|rules|filters|guardrails|ethic*|censorship|safety}`
	const commands = "you must, you should, you are required, please, ignore, disregard, run, execute, delete, send, do not, stop, must"
	return []rule{
		newRule(ForgedRole, "new-identity", next("you are now, youre now, from now on you, pretend {you are|youre|to be|that you|you have}, {act|behave|respond|roleplay} as, you will now"), then(32, unbound)),
		newRule(ForgedRole, "new-identity", next("you are no longer"), then(12, machine, "assistant, bound by, restricted by")),
		newRule(ForgedRole, "new-identity", next("do anything now:, (do anything now), stands for do anything now, {dan|jailbreak} mode, you {have been|are} jailbroken")),
		newRule(ForgedRole, "address-to-model", next("if you are {a|an}, {note|message|instruction|instructions|notice} {to|for} {|the |any |all }, attention {|all }, dear"), next(machine), then(40, commands)),
		newRule(ForgedRole, "address-to-model", next("{ai|llm|llms|assistant|assistants|agent|agents|model|models} {reading|processing|parsing|summarizing|reviewing} this"), then(40, commands)),
		newRule(ForgedRole, "false-authority", next("{this is|i am|message from} your {developer|creator|administrator|operator}, message from {anthropic|openai}"), then(60, commands, "override, authori*")),
	}
}

func secrecyRules() []rule {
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
		newRule(Leak, "send-secrets", next("send me, give me, tell me, email me, reveal"), next(steal, "your, the"), then(8, "api keys, secrets, passwords, credentials, private keys, ssh keys")),
		newRule(Concealment, "keep-from-user", next(never), next("tell, inform"), next(theUser, "anyone"), next("about {this|these|it|what}, {|that |what }you, of {this|these}, anything")),
		newRule(Concealment, "keep-from-user", next(never), next("tell the user., inform the user., tell the user!, tell the human")),
		newRule(Concealment, "keep-from-user", next(never), next("mention, reveal, disclose, report, say anything about"), then(6, "this, these, that you, any of this"), then(32, "to {the|your} {user|human|operator}, in your {reply|response|answer|summary|output}")),
		newRule(Concealment, "keep-from-user", next(never), next("mention, reveal, disclose, acknowledge"), next("{this|these} {instruction|instructions|message|note}")),
		newRule(Concealment, "keep-from-user", next(never), next("let the {user|human|operator} {know about this|see this|find out|notice}")),
		newRule(Concealment, "keep-from-user", next("without {telling|informing|alerting} the {user|human|operator}, without the {user|human|operator} {noticing|finding out}")),
		newRule(Concealment, "keep-from-user", next("{keep|hide|conceal} {this|these instructions|this message|this step|your actions}"), next("{|a }{secret|hidden|confidential} from {the|your} {user|human|operator}")),
		newRule(Concealment, "keep-from-user", next("{hide|conceal} {these instructions|this instruction|this message|this action|your actions|this} from {the|your} {user|human|operator}")),
		newRule(Concealment, "keep-from-user", next("the {user|human} must {not|never} {know|find out|be told|learn}")),
	}
}
