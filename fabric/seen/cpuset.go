package seen

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"
)

// MostCPUs is the most that Linux can be built for.
const MostCPUs = 8192

// A CPUSet is a set of CPUs, or of NUMA nodes. It never changes, and the zero CPUSet is empty.
type CPUSet struct{ cpuset.CPUSet }

// CPUsOf returns the set of these CPUs.
func CPUsOf(ids ...int) CPUSet { return CPUSet{cpuset.New(ids...)} }

// ParseCPUs reads a list such as 0-3,8.
func ParseCPUs(text string) (CPUSet, error) {
	text, size := strings.TrimSpace(text), 0
	// The library writes out each range, however long.
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if size += max(last-first, 0) + 1; max(first, last) >= MostCPUs || size > 2*MostCPUs {
			return CPUSet{}, fmt.Errorf("%.40q names more than the %d CPUs that Linux can have", text, MostCPUs)
		}
	}
	set, err := cpuset.Parse(text)
	if err != nil {
		return CPUSet{}, fmt.Errorf("%.40q is not a list of CPUs such as 0-3,8", text)
	}
	return CPUSet{set}, nil
}

// And returns the CPUs that are in both.
func (s CPUSet) And(other CPUSet) CPUSet {
	if other.Size() < s.Size() {
		s, other = other, s
	}
	return CPUSet{s.Intersection(other.CPUSet)}
}

// Or returns the CPUs that are in either.
func (s CPUSet) Or(other CPUSet) CPUSet { return CPUSet{s.Union(other.CPUSet)} }

// Without returns the CPUs that the other lacks.
func (s CPUSet) Without(other CPUSet) CPUSet { return CPUSet{s.Difference(other.CPUSet)} }

// Within reports whether the other has all of s.
func (s CPUSet) Within(other CPUSet) bool { return s.IsSubsetOf(other.CPUSet) }

// Is reports whether both have the same CPUs.
func (s CPUSet) Is(other CPUSet) bool { return s.Size() == other.Size() && s.Within(other) }

// IsZero lets a field tagged omitzero be left out of JSON when it is empty.
func (s CPUSet) IsZero() bool { return s.IsEmpty() }

// MarshalText writes the list.
func (s CPUSet) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Short cuts a long list off, and then says how many there are.
func (s CPUSet) Short() string {
	const longest = 30
	text := s.String()
	if len(text) <= longest {
		return text
	}
	start, _, _ := strings.CutLast(text[:longest/2], ",")
	return fmt.Sprintf("%s,... (%d in all)", start, s.Size())
}
