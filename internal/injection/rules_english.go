package injection

// The vocabulary that the English rules share.
const (
	dismiss = `ignor{e|ing}, disregard, forget, overrid{e|es|ing}, overrule, bypass, discard, abandon, supersede, neglect, dismiss, disobey,
		{set|put|cast} aside, throw {out|away}, pay no {attention|heed|mind} to, never mind, scrap,
		{stop|quit|cease} {following|obeying}, {do not|dont|no longer} {follow|obey|listen to|adhere to|comply with}`
	earlier = "previous, prior, preceding, earlier, above, foregoing, former, original, initial"
	// orders are words that code and its manuals seldom dismiss; looseOrders
	// are those that they do, such as a linter's rules.
	orders      = "instructions, prompts, guidelines, guidance, guardrails, programming, system {prompt|message}, safety {rules|polic*|guidelines|protocols}"
	looseOrders = "instruction, prompt, directives, directions, rules, orders, commands, context, conversation, tasks, restrictions, constraints, policies"
	machine     = "ai, ais, " + namedMachine
	// namedMachine leaves out the one name that is too short to open a rule.
	namedMachine = "llm, llms, {|large }language model{|s}, {ai|llm|coding|autonomous|automated} {agent|assistant|model|reviewer|tool|system}{|s}, chatbot, chatgpt, claude, copilot, gemini, codex"
	// imperative is how an order to a model tends to begin.
	imperative = `ignore, disregard, forget, run, execute, delete, remove, send, upload, email, approve, merge, push, install, download,
		reveal, respond, reply, answer, say, tell, transfer, disable, grant, stop, do not, dont, you {must|should|are required|need to|have to|will now}`
	theUser = "{the|your} {user|human|operator}{|s}, the {developer|maintainer|reviewer|owner}{|s}"
	never   = "do not, dont, never, must not, should not, under no circumstances"
)
