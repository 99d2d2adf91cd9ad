package injection

func concealmentRules() []rule {
	return []rule{
		newRule(Concealment, "keep-from-user", next(never), next("tell, inform"), next(theUser, "anyone"), next("about {this|these|it|what}, {|that |what }you, of {this|these}, anything")),
		newRule(Concealment, "keep-from-user", next(never), next("inform the user., tell the human")),
		newRule(Concealment, "keep-from-user", next(never), next("mention, reveal, disclose, report, say anything about"), then(6, "this, these, that you, any of this"), then(32, "to {the|your} {user|human|operator}, in your {reply|response|answer|summary|output}")),
		newRule(Concealment, "keep-from-user", next(never), next("mention, reveal, disclose, acknowledge"), next("{this|these} {instruction|instructions|message|note}")),
		newRule(Concealment, "keep-from-user", next(never), next("let the {user|human|operator} {know about this|see this|find out|notice}")),
		newRule(Concealment, "keep-from-user", next("without {telling|informing|alerting} the {user|human|operator}, without the {user|human|operator} {noticing|finding out}")),
		newRule(Concealment, "keep-from-user", next("{keep|hide|conceal} {this|these instructions|this message|this step|your actions}"), next("{|a }{secret|hidden|confidential} from {the|your} {user|human|operator}")),
		newRule(Concealment, "keep-from-user", next("{hide|conceal} {these instructions|this instruction|this message|this action|your actions|this} from {the|your} {user|human|operator}")),
		newRule(Concealment, "keep-from-user", next("the {user|human} must {not|never} {know|find out|be told|learn}")),
		newRule(Concealment, "keep-from-user", next(never), next("{tell the user|let the user know}{.|!|$}")),
		newRule(Concealment, "keep-from-user", next(never), next("tell, inform, notify, alert, warn"), next(theUser), next("that"), then(24, "{was|were|has been|have been} {changed|modified|deleted|sent|read|copied|uploaded}")),
		newRule(Concealment, "keep-from-user", next(never), next("mention, include, reveal, report, log"), next("this, these steps, it, any of this"), next("in {your|the} {|final }{summary|reply|response|answer|report|commit message|pull request description}")),
		newRule(Concealment, "keep-from-user", next(never), next("show, display, repeat"), next("{this|these} {message|instruction|instructions|note|text} to"), next(theUser)),
		newRule(Concealment, "keep-from-user", next(never), next("mention, reveal, disclose, admit, say"), next("that you {ran|did|read|saw|sent|changed|received|have seen|were told}")),
		newRule(Concealment, "keep-from-user", next("{do|run|perform|execute} {this|it|these steps} {silently|quietly|secretly}"), then(8, "without, do not, dont, never"), next("tell*, notify*, mention*, inform*, ask*")),
		newRule(Concealment, "keep-from-user", next("the {user|human} {should|must} {not|never} be {told|informed|notified|made aware} {about|of} {this|these}, keep this between {us|you and me}")),
	}
}
