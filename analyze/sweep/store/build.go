package store

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/rocelab/rocelab/analyze/output"
)

// A Build names the program that made a result.
type Build string

// ThisBuild returns a release's version. Any other version may stand for many different programs, so
// a hash of the executable is added to it.
func ThisBuild() (Build, error) { return thisBuild() }

var thisBuild = sync.OnceValues(func() (Build, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	return buildOf(output.Version(), executable)
})

func buildOf(version, executable string) (Build, error) {
	if regexp.MustCompile(`^v\d+\.\d+\.\d+$`).MatchString(version) {
		return Build(version), nil
	}
	file, err := os.Open(executable)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // nothing was written
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return Build(fmt.Sprintf("%s %.12x", version, hash.Sum(nil))), err
}
