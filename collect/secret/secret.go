// Package secret holds passwords, passphrases and communities so that they cannot be printed by accident.
// Start at Text; fetch.go gets one from where an inventory says.
package secret

// A Text is a secret. It sits behind a function, which no verb of fmt and no encoder looks into.
// The zero Text is unset.
type Text struct{ reveal func() string }

// Of hides text.
func Of(text string) Text { return Text{func() string { return text }} }

// IsSet reports whether there is a secret.
func (t Text) IsSet() bool { return t.reveal != nil }

// Reveal returns the secret, for handing to a device. It is empty when unset.
func (t Text) Reveal() string {
	if !t.IsSet() {
		return ""
	}
	return t.reveal()
}

func (Text) String() string { return "(secret)" }
