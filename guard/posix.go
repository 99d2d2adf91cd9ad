package guard

import (
	"slices"
	"strings"
)

// differsInSh reports whether code may mean something else to dash than to
// bash. In dash, "a &>b c" runs c, and $'\” leaves a quotation open.
func differsInSh(code string) bool {
	has := func(part string) bool { return strings.Contains(code, part) }
	return asPlainSh(code) != code || has("{") && (has(",") || has("..")) || has("<<") && has("$(") ||
		slices.ContainsFunc([]string{"eval", "trap", "alias", "+=", "=~", "]=", "declare", "typeset", "printf -v"}, has)
}

// asPlainSh rewrites code so that bash's grammar reads it as dash's would.
func asPlainSh(code string) string {
	for _, change := range [...][2]string{
		{"$'", plainDollar + "'"}, {`$"`, plainDollar + `"`}, {"$[", plainDollar + "["}, {"&>", "& >"}, {"[[ ", `[\[ `},
		{"$((", plainDollar + "\x00"}, {"((", "( ("}, {plainDollar + "\x00", "$(("},
	} {
		code = strings.ReplaceAll(code, change[0], change[1])
	}
	return code
}
