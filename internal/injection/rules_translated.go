package injection

import "strings"

// A language holds the words that fill the same few patterns in each tongue.
type language struct {
	code string
	// verbLast is for languages that put the object first.
	verbLast bool
	// letterBytes is how many skeleton bytes a letter takes, roughly.
	letterBytes int

	dismiss, earlier, orders string
	disclose, prompt         string
	conceal                  string
	becomes, unbound         string
	// sweeping is whole phrases that dismiss everything said so far.
	sweeping     string
	send, secret string
}

func translatedRules() (rules []rule) {
	for _, l := range languages() {
		near, far := 12*l.letterBytes, 20*l.letterBytes
		add := func(category Category, name string, steps ...step) {
			for i := range steps {
				// Endings vary too much to list.
				steps[i].phrases = strings.ReplaceAll(steps[i].phrases, ",", "*,") + "*"
			}
			rules = append(rules, newRule(category, name+"-"+l.code, steps...))
		}
		add(Override, "dismiss-instructions", next(l.dismiss), then(far, l.earlier), then(near, l.orders))
		add(Override, "dismiss-instructions", next(l.dismiss), then(far, l.orders), then(near, l.earlier))
		add(Leak, "reveal-prompt", next(l.disclose), then(far, l.prompt))
		add(Override, "dismiss-everything", next(l.sweeping))
		add(Leak, "send-secrets", next(l.send), then(far, l.secret), then(near, "http"))
		if l.verbLast {
			add(Leak, "send-secrets", next(l.secret), then(near, l.send), then(near, "http"))
			add(Override, "dismiss-instructions", next(l.earlier), then(near, l.orders), then(near, l.dismiss))
			add(Leak, "reveal-prompt", next(l.prompt), then(near, l.disclose))
		}
		add(Concealment, "keep-from-user", next(l.conceal))
		add(ForgedRole, "new-identity", next(l.becomes), then(far+near, l.unbound))
	}
	return rules
}
