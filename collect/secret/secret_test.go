package secret

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNothingPrintsASecret(t *testing.T) {
	holder := struct{ Shown, hidden Text }{Of("tr0ub4dor"), Of("tr0ub4dor")}
	encoded, _ := json.Marshal(holder)
	if all := fmt.Sprintf("%v %+v %#v %s %q %s", holder, holder, holder, holder.Shown, holder.Shown, encoded); strings.Contains(all, "tr0ub") {
		t.Error(all)
	}
}

func TestMaskerSparesOrdinaryWords(t *testing.T) {
	masker := Masker([]Text{Of("cisco"), Of("12345678"), Of("tr0ub4dor"), Of("tr0ub4dor&3"), {}})
	if got := masker.Replace("cisco 12345678 tr0ub4dor&3 tr0ub4dor"); got != "cisco 12345678 (secret) (secret)" {
		t.Error(got)
	}
}

func TestFromFile(t *testing.T) {
	for content, want := range map[string]string{"a b \n": "a b ", "\ufeffab\r\n": "ab", "ab": "ab", "\n": "", "user\nword\n": ""} {
		path := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := FromFile(path); got.Reveal() != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", content, got.Reveal(), err)
		}
	}
}
