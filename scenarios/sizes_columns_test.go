package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/traffic"
)

func TestCDFColumnsAreFoundByName(t *testing.T) {
	want := traffic.CDF{{Size: 1000, Percent: 0}, {Size: 10_000, Percent: 50}, {Size: 100_000, Percent: 100}}
	for _, table := range []string{
		"share,size\n0,1000\n0.5,10000\n1,100000\n",
		"Flows in May\n\nsize (KB),share,note\n1,0,checked\n10,50%,\n100,100%,x\n",
		"KB size;probability;CDF\n1;0;0\n10;0,5;0,5\n100;0,5;1\n",
	} {
		if got, err := readCDF(text.File{Name: "f", Text: table}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %v, %v", table, got, err)
		}
	}
	if _, err := readCDF(text.File{Name: "f", Text: "share,size\n0,0\n\nn/a,5\n"}); err == nil || !strings.HasPrefix(err.Error(), "f:4:") {
		t.Errorf("a bad fourth line gave %v", err)
	}
}
