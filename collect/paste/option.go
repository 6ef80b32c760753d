package paste

import "strings"

// Option returns the value of a flag written as -d x, -dx, --dev x or --dev=x.
func Option(args []string, flags ...string) string {
	for i, arg := range args {
		for _, flag := range flags {
			rest, ok := strings.CutPrefix(arg, flag)
			switch {
			case ok && rest == "" && i+1 < len(args):
				return args[i+1]
			case ok && (len(flag) == 2 || strings.HasPrefix(rest, "=")):
				return strings.TrimPrefix(rest, "=")
			}
		}
	}
	return ""
}
