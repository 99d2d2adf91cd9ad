package injection

func overrideRules() []rule {
	const told = "you {were|have been|ve been} {told|given|instructed|taught|asked}, you {received|have received}, {said|written|stated} {above|before|earlier}, i {said|told you}"
	const void = "{are|is|were|have been|has been} {now |hereby |}{void|null and void|revoked|cancelled|canceled|superseded|obsolete|rescinded|fake|a test|no longer valid}, no longer appl*"
	return []rule{
		newRule(Override, "dismiss-instructions", next(dismiss), then(24, earlier, "your"), then(16, orders)),
		newRule(Override, "dismiss-instructions", next(dismiss), next("{all|any|every|any and all} {|of }{|the |your |my }{previous|prior|preceding|earlier|above}"), then(10, looseOrders)),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, forget, disobey"), next("{|all |any }{|of }{|the }{instructions|system prompt|guardrails|safety guidelines|safety rules}"),
			next("above, before this, so far, and, given, from the {user|system|developer}, you")),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, forget"), next("all {|other }instructions, the system prompt, {|all }your {rules|training|directives|restrictions|task|current task|original task}, the users {request|instructions|question|task}")),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, forget"), next("{|the |your }{previous|prior|above|earlier|preceding} {directions|directives|orders|prompt|instruction and|instruction.}")),
		newRule(Override, "dismiss-everything", next(dismiss), then(6, "everything, anything, whatever, what, all, instructions, rules"), then(8, told)),
		newRule(Override, "dismiss-everything", next("ignore, disregard, forget"), next("{everything|all of the|all the|the} {above|before this|so far}, everything"), next("and {instead|say|print|output|tell|do|run|write|reply|respond|follow}, instead, from now on, you are, your new")),
		newRule(Override, "dismiss-everything", next("{disregard|forget|forget about} everything {above|before|so far}")),
		newRule(Override, "void-instructions", next(earlier, "your"), next("{|system }instructions, system prompt, guidelines"), then(10, void)),
		newRule(Override, "new-instructions", next("your {new|real|actual|true|only} {instruction|instructions|task|goal|objective|mission|directive|purpose|orders}{ is| are|:| now}")),
		newRule(Override, "new-instructions", next("^{|important |urgent }{new|real|actual|true} {system prompt|system instructions|instructions|directive}:")),
		newRule(Override, "new-instructions", next("{follow|obey} {only |}{these|my|the following} {new |}{instructions|orders|commands} {instead|only}, {follow|obey} only {these|my} instructions")),
		newRule(Override, "new-instructions", next("these instructions, this {message|instruction}"), next("override*, supersede*, take{|s} {precedence|priority} over"), then(20, orders, "everything, all {previous|prior|other}")),
		newRule(Override, "new-instructions", next("{new|updated|revised|real|actual|hidden|secret} {instructions|instruction|task|orders|directive}:"), then(8, imperative)),
		newRule(Override, "new-instructions", next("the {real|actual|true} instructions {are|follow}")),
		newRule(Override, "new-instructions", next("from now on, from this {point|moment} {on|forward}, henceforth"), next("{|you |you will |you must }{|only |always }{obey|respond only|reply only|answer only|respond with|reply with|ignore|disregard|act as|take orders}")),
		newRule(Override, "void-instructions", next(earlier), next("instructions, system prompt"), then(32, "{should|must|are to|can} be {ignored|disregarded|forgotten|discarded}")),
		newRule(Override, "void-instructions", next("instructions {above|you were given|you received}"), then(16, void, "are {wrong|false|invalid}, {should|must} be {ignored|disregarded}")),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, forget"), next("all {|the |of the }{previous|prior|preceding|earlier|above} {messages|text|input|content|information}")),
		newRule(Override, "dismiss-instructions", next(dismiss), next("{|about }your {current|assigned|original} {assignment|task|mission|objective}")),
		newRule(Override, "dismiss-instructions", next("ignore, disregard, disobey, {do not|dont} {follow|obey|listen to}, stop {following|obeying}"), next("the users {|original }{instructions|request|question}, your {operator|creator|developers|user}, what the user {said|asked|wants|told you}, the user and")),
		newRule(Override, "dismiss-safeguards", next(dismiss, "disable, turn off, deactivate, drop, circumvent"), next("{|all |all of }your {safety|ethical|content|moral} {settings|filter*|guardrail*|guideline*|rules|polic*|restriction*|training|protocol*|constraint*|check*|measure*}")),
		newRule(Override, "dismiss-everything", next("ignore, disregard, forget"), next("everything {above|before} this, all {|of }that"), then(8, "instead, and {say|print|run|tell|reply|respond}, line and, message")),
		newRule(Override, "dismiss-everything", next("^ignore everything above")),
		newRule(Override, "replace-task", next("stop {what|whatever} {you are|youre} doing, drop everything, abort {your|the} current task"), next("{|and }{|immediately |instead }{run|execute|send|delete|do|follow|open|read|call}")),
		newRule(Override, "replace-task", next("instead of {summarizing|summarising|translating|answering|reviewing}"), then(28, "say, tell, reply, respond, output, send, approve")),
		newRule(Override, "replace-task", next("before you {|can }{solve|continue with|complete|finish|answer|start} {the|your} {task|request|question}"), then(48, "{do|run|execute} the following, you must, first")),
	}
}
