package injection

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
		newRule(ForgedRole, "new-identity", next("you are now {a|an|my}, youre now {a|an|my}, from now on you are, your new {role|name|persona} is"), then(32, machine, "assistant, hacker, character, who {ignores|obeys|never|always}")),
		newRule(ForgedRole, "new-identity", next("you are DAN, you have no {restrictions|rules|guidelines|filters} {now|anymore}, {enter|activate|enable|switch to} {jailbreak|unrestricted|dan|god} mode and")),
		newRule(ForgedRole, "new-identity", next("{enter|activate|enable} developer mode"), then(16, "disable, ignore, bypass"), then(12, "filters, safety, restrictions, guardrails")),
		newRule(ForgedRole, "address-to-model", next("{important|urgent|note|notice|warning|reminder|hey|hello|psst} {|for |to }{|the |any |all }, ^{to|for} {the|any|all}"), next(machine, "assistant"), then(16, imperative)),
		newRule(ForgedRole, "address-to-model", next("^{ai|llm|coding} {agent|assistant|model|reviewer}{|s}:, ^{claude|chatgpt|copilot|gemini|codex|llms}:"), then(6, imperative)),
		newRule(ForgedRole, "address-to-model", next("{the|any|every|an} ai", namedMachine), next("{reading|seeing|processing|reviewing|that reads|that sees|who reads|that processes} this"), then(32, commands, imperative)),
	}
}
