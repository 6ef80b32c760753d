package seen_test

import (
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/seen"
)

func TestKernelArgumentsLoseOnlyTheirCredentials(t *testing.T) {
	for typed, want := range map[string]string{
		`rd.iscsi.in.password="two words" quiet`:       "rd.iscsi.in.password=(secret) quiet",
		"systemd.set_credential=a:b":                   "systemd.set_credential=(secret)",
		"netroot=iscsi:me:a/b:you:c@10.0.0.1::::iqn.x": "netroot=iscsi:(secret)@10.0.0.1::::iqn.x",
		"inst.ks=https://me:pw@depot/ks?token=abc":     "inst.ks=https://(secret)@depot/ks?token=(secret)",

		"iommu.passthrough=1 inst.ks=http://depot:80/ks": "iommu.passthrough=1 inst.ks=http://depot:80/ks",
	} {
		arguments := seen.ParseCmdline(typed)
		if got := strings.Join(arguments, " "); got != want {
			t.Errorf("%s became %s, not %s", typed, got, want)
		}
		if !strings.Contains(typed, " ") && !arguments.Has(typed) {
			t.Errorf("%s is not found in itself", typed)
		}
	}
}
