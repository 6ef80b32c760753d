package profile

// An Unknown is something about a platform that no source settles.
type Unknown struct {
	Question string
	// Mechanism is true when different answers are different explanations, and false when they are
	// only different sizes of the same one.
	Mechanism bool
	Answers   []Answer // the first is the profile's own
}

// An Answer is one way that the hardware might be.
type Answer struct {
	Label string
	Set   []Assignment
	Then  []Unknown // questions that arise only under this answer
}

// An Assignment gives a switch key a value, as a scenario would.
type Assignment struct {
	Key, Value string
}

func answer(label, key, value string, then ...Unknown) Answer {
	return Answer{Label: label, Set: []Assignment{{key, value}}, Then: then}
}
