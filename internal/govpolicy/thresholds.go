package govpolicy

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/jail-sandbox/jail/internal/session"
)

// Thresholds holds the numbers that a policy file can set under "jail".
type Thresholds struct {
	// Ring1 and Ring2 are the lowest trust scores of those rings.
	Ring1, Ring2 float64
	// DefaultTrust is the score of an agent that settings do not list.
	DefaultTrust float64
	// DefaultTrustSet says that a file chose it, so that no flag may raise it.
	DefaultTrustSet bool
	session.Limits
}

func defaultThresholds() Thresholds {
	return Thresholds{Ring1: 0.80, Ring2: 0.60, DefaultTrust: 0.7, Limits: session.DefaultLimits()}
}

// A knob is one threshold. Its range keeps any file from turning a check off.
type knob struct {
	key       string
	low, high float64
	// tighter is 1 if a higher value is stricter, -1 if a lower one is, and 0
	// if neither always is.
	tighter float64
	value   setting
}

// A setting lets thresholds of any type be parsed and compared as numbers.
type setting interface {
	parse(string) (float64, error)
	show(float64) string
	get() float64
	set(float64)
}

func (t *Thresholds) knobs() []knob {
	const day, most = float64(24 * time.Hour), session.MaxEscalationLimit
	const second = float64(time.Second)
	return []knob{
		{"auto_mode.blocks_in_a_row", 1, 100, -1, count{&t.Auto.InARow}},
		{"auto_mode.blocks_in_session", 1, 1000, -1, count{&t.Auto.InSession}},
		{"breaker.cooldown", second, day, 1, duration{&t.Breaker.Cooldown}},
		{"breaker.failures", 1, 100, -1, count{&t.Breaker.Failures}},
		{"escalation.conflicting_evidence_limit", 1, most, -1, count{&t.Escalation.ConflictingLimit}},
		{"escalation.limit", 1, most, -1, count{&t.Escalation.Limit}},
		{"escalation.shared_counter", 0, 1, 0, toggle{&t.Escalation.Shared}},
		{"escalation.shared_limit", 1, most, -1, count{&t.Escalation.SharedLimit}},
		{"escalation.window", second, day, 1, duration{&t.Escalation.Window}},
		{"rings.default_trust", 0, 1, -1, fraction{&t.DefaultTrust}},
		{"rings.ring1", 0.01, 1, 1, fraction{&t.Ring1}},
		{"rings.ring2", 0.01, 1, 1, fraction{&t.Ring2}},
		{"slo.critical_burn_rate", 1, 100, -1, fraction{&t.SLO.Critical.Rate}},
		{"slo.critical_window", second, day, 0, duration{&t.SLO.Critical.Window}},
		{"slo.min_samples", 1, 1000, -1, count{&t.SLO.MinSamples}},
		{"slo.target", 50, 99.999, 1, fraction{&t.SLO.Target}},
		{"slo.warning_burn_rate", 1, 100, -1, fraction{&t.SLO.Warning.Rate}},
		{"slo.warning_window", second, day, 0, duration{&t.SLO.Warning.Window}},
	}
}

// An override is one file's value for a knob.
type override struct {
	knob  knob
	value float64
	place string
}

func (p *parser) overrides(node yaml.Node) []override {
	var found []override
	knobs := p.set.Thresholds.knobs()
	groups := p.mapping(node, "jail")
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		values := p.mapping(groups[group], "jail."+group)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			key := group + "." + name
			i := slices.IndexFunc(knobs, func(k knob) bool { return k.key == key })
			if i < 0 {
				p.fail(values[name], "unknown key jail.%s; the keys are %s", key, keysOf(knobs))
				continue
			}
			k := knobs[i]
			value, err := k.value.parse(p.text(values, name))
			if inRange := value >= k.low && value <= k.high; err != nil || !inRange {
				p.fail(values[name], "jail.%s must be from %s to %s", key, k.value.show(k.low), k.value.show(k.high))
			}
			found = append(found, override{k, value, p.place(values[name])})
		}
	}
	return found
}

func keysOf(knobs []knob) string {
	keys := make([]string, len(knobs))
	for i, k := range knobs {
		keys[i] = k.key
	}
	return strings.Join(keys, ", ")
}

// override applies trusted values, weakest first, and then those of the others
// that tighten.
func (s *Set) override(trusted, untrusted []override) error {
	apply := func(o override) {
		o.knob.value.set(o.value)
		s.Thresholds.DefaultTrustSet = s.Thresholds.DefaultTrustSet || o.knob.key == "rings.default_trust"
	}
	for _, o := range trusted {
		apply(o)
	}
	for _, o := range untrusted {
		if change := o.value - o.knob.value.get(); change == 0 || change*o.knob.tighter > 0 {
			apply(o)
			continue
		}
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: jail.%s is ignored: a project's policy can only tighten", o.place, o.knob.key))
	}
	s.Thresholds.Ring1 = max(s.Thresholds.Ring1, s.Thresholds.Ring2)
	// With every check failing the burn rate peaks here, so a higher one never alerts.
	slo := s.Thresholds.SLO
	if peak := 100 / (100 - slo.Target); max(slo.Warning.Rate, slo.Critical.Rate) > peak {
		return fmt.Errorf("policy files: with jail.slo.target %v no burn rate can pass %.3g; lower the burn rates or raise the target", slo.Target, peak)
	}
	return nil
}

type fraction struct{ target *float64 }

func (fraction) parse(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
func (fraction) show(v float64) string              { return strconv.FormatFloat(v, 'g', -1, 64) }
func (f fraction) get() float64                     { return *f.target }
func (f fraction) set(v float64)                    { *f.target = v }

type count struct{ target *int }

func (count) parse(text string) (float64, error) {
	n, err := strconv.Atoi(text)
	return float64(n), err
}
func (count) show(v float64) string { return strconv.Itoa(int(v)) }
func (c count) get() float64        { return float64(*c.target) }
func (c count) set(v float64)       { *c.target = int(v) }

type duration struct{ target *time.Duration }

func (duration) parse(text string) (float64, error) {
	d, err := time.ParseDuration(text)
	return float64(d), err
}
func (duration) show(v float64) string { return time.Duration(v).String() }
func (d duration) get() float64        { return float64(*d.target) }
func (d duration) set(v float64)       { *d.target = time.Duration(v) }

type toggle struct{ target *bool }

func (toggle) parse(text string) (float64, error) {
	on, err := strconv.ParseBool(text)
	return toggle{&on}.get(), err
}
func (toggle) show(v float64) string { return strconv.FormatBool(v != 0) }
func (t toggle) get() float64 {
	if *t.target {
		return 1
	}
	return 0
}
func (t toggle) set(v float64) { *t.target = v != 0 }
