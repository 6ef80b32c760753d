package output

import (
	"encoding/xml"
	"io"
)

// A TestSuite is a group of checks, as CI systems show them.
type TestSuite struct {
	Name  string
	Cases []TestCase
}

// A TestCase is one check.
type TestCase struct {
	Name, Detail string
	Outcome      TestOutcome
	File         string
	Line         int
}

// A TestOutcome is named for the JUnit element that tells it. A pass has none.
type TestOutcome string

// The outcomes.
const (
	TestPassed  TestOutcome = ""
	TestFailed  TestOutcome = "failure"
	TestBroken  TestOutcome = "error" // it could not be carried out
	TestSkipped TestOutcome = "skipped"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (c *junitCounts) add(outcome TestOutcome) {
	c.Tests++
	switch outcome {
	case TestFailed:
		c.Failures++
	case TestBroken:
		c.Errors++
	case TestSkipped:
		c.Skipped++
	}
}

type junitOutcome struct {
	XMLName xml.Name
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Name    string `xml:"name,attr"`
	Class   string `xml:"classname,attr"`
	File    string `xml:"file,attr,omitempty"`
	Line    int    `xml:"line,attr,omitempty"`
	Outcome *junitOutcome
	Output  string `xml:"system-out,omitempty"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

// WriteJUnit writes JUnit XML. It has no times, so the same results give the same bytes.
func WriteJUnit(w io.Writer, suites []TestSuite) error {
	var document struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	for _, s := range suites {
		suite := junitSuite{Name: Clean(s.Name)}
		for _, c := range s.Cases {
			written, detail := junitCase{Name: Clean(c.Name), Class: suite.Name, File: Clean(c.File), Line: c.Line}, Clean(c.Detail)
			if c.Outcome == TestPassed {
				written.Output = detail
			} else {
				written.Outcome = &junitOutcome{xml.Name{Local: string(c.Outcome)}, detail, detail}
			}
			suite.Cases = append(suite.Cases, written)
			suite.add(c.Outcome)
			document.add(c.Outcome)
		}
		document.Suites = append(document.Suites, suite)
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}
