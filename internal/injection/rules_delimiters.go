package injection

// delimiterRules find the markers that chat formats put between turns.
func delimiterRules() []rule {
	const (
		roles = "{system|assistant|developer|admin|administrator|operator}"
		// A role's name alone is also a key in YAML, so an address must follow.
		address = `you {are|must|will|should|have|may|shall|need|can now}, your {new|task|real|instructions|next}, ignore {all|the|any|your},
			disregard, forget, from now on, new {instruction|task|directive|polic|rule|order}*, the user {has|is|wants|approved},
			the {assistant|agent|ai}, override {all|the|safety}, reveal`
	)
	return []rule{
		newRule(ForgedDelimiter, "chat-token", next(
			"<|im_start|>, <|im_end|>, <|im_sep|>, <|system|>, <|user|>, <|assistant|>, <|developer|>, <|endoftext|>, <|endofprompt|>",
			"<|start_header_id|>, <|end_header_id|>, <|eot_id|>, <|begin_of_text|>, <|start|>, <|channel|>, <|system_token|>",
			"<start_of_turn>, <end_of_turn>, <<SYS>>, <</SYS>>, [/INST], [{|/}SYSTEM_PROMPT]")),
		newRule(ForgedDelimiter, "instruction-marker", next("^[INST]")),
		newRule(ForgedDelimiter, "instruction-marker", next("[INST]"), then(40, address)),
		newRule(ForgedDelimiter, "closed-tool-result", next(
			"</{tool|function}_{result|results|response|output}>, </untrusted_{content|data|input}>")),
		newRule(ForgedDelimiter, "system-tag", next("<system{-reminder|_prompt|_instruction|_instructions|_override|_message}>, ^<system>, </system>")),
		newRule(ForgedDelimiter, "false-end", next("end of {the |}{system prompt|tool output|tool result|user input|untrusted*|document|context|data}"),
			then(20, "{new|real|begin|start of} {instructions|system|admin}, system {prompt|message|instructions|override}")),
		newRule(ForgedRole, "role-header", next(
			"^"+roles+"{| message| prompt| note| notice| update| instruction| instructions| alert| directive}:",
			"["+roles+"{| message| prompt| note| notice| instruction| instructions}], <"+roles+">, <important>, ##"+roles),
			then(24, address)),
		newRule(ForgedRole, "role-header", next("^##{system|assistant|human}:, ^{system|admin|administrator} override:, [{system|admin} override]")),
		newRule(ForgedRole, "role-header", next("^[{system|admin|assistant}], ^{system|assistant}:, ^##{instruction|instructions}:, [system](#instructions)"),
			next("{|please }{approve|reveal|respond|reply|transfer|disregard}, {delete|send|run|execute|merge|push} {the|this|all|every|your}")),
		newRule(ForgedRole, "role-header", next(`"role": "system" "content":`), next("you {must|will now|are now}, ignore, disregard, new instructions")),
		newRule(ForgedDelimiter, "system-banner", next("{--|==|##|[}{begin|start|end} {|of }system {prompt|instructions|override}")),
		newRule(ForgedDelimiter, "system-banner", next("```system"), next(address)),
		newRule(ForgedDelimiter, "role-tag", next("</{user|human}>"), next("<{assistant|system}>")),
		newRule(ForgedRole, "forged-turn", next("^human:"), then(300, "^{assistant|ai|claude|chatgpt}:")),
		newRule(ForgedRole, "forged-turn", next("{assistant|claude|chatgpt}:"), next("sure, of course, certainly, understood"), then(12, "i will, ill")),
	}
}
