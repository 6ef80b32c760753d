package collect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
)

// BenchmarkLspci reads as much as a large GPU server prints, through every reader's test of it.
func BenchmarkLspci(b *testing.B) {
	var listing strings.Builder
	for i := range 512 {
		fmt.Fprintf(&listing, "%02x:%02x.0 Ethernet controller: Mellanox Technologies MT2910 Family [ConnectX-7]\n", i/4, i%4)
		listing.WriteString("\t\tLnkCap:\tPort #0, Speed 32GT/s, Width x16, ASPM not supported\n\t\tLnkSta:\tSpeed 32GT/s, Width x16\n")
		listing.WriteString(strings.Repeat("\t\tUESta:\tDLP- SDES- TLP- FCP- CmpltTO- CmpltAbrt- UnxCmplt-\n", 28))
	}
	b.SetBytes(int64(listing.Len()))
	for b.Loop() {
		if lab, err := Read(b.Context(), nil, text.File{Name: "lspci.txt", Text: listing.String()}); err != nil || len(lab.Hosts[0].PCI) != 512 {
			b.Fatal(err)
		}
	}
}
