package scenarios

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

// sizes resolves a distribution's name, a fixed size or a CDF file. It returns nil after a fault.
func (b *builder) sizes(given document.Text) traffic.CDF {
	known := traffic.Distributions()
	if cdf, ok := known[strings.ToLower(given.V)]; ok {
		return cdf
	}
	if looksLikeSize.MatchString(given.V) {
		var spec struct {
			Size setting.Value[unit.Bytes] `key:"sizes" short:"true" min:"1B" max:"100TB"`
		}
		if !document.Decode(b.decoder, &document.Node{Kind: document.Scalar, At: given.At, Text: given.V}, &spec) {
			return nil
		}
		return traffic.Fixed(spec.Size.V)
	}
	files := b.recipe.library
	if _, err := files.texts.get(files.locate(given), location.read); err != nil && !strings.ContainsAny(given.V, `./\`) {
		b.fail(given.At, "%.60q is not a distribution, a size or a CDF file: %s", given.V, source.Suggest(given.V, slices.Sorted(maps.Keys(known))))
		return nil
	}
	file, ok := b.read(given)
	if !ok {
		return nil
	}
	cdf, err := readCDF(file)
	b.report(err)
	return cdf
}

var (
	looksLikeSize = regexp.MustCompile(`(?i)^-?[\d._]+(e\d+)? ?([kmgt]i?)?(b|bytes?)?$`)
	// A row is a size, with or without a unit, and a share.
	cdfRow = regexp.MustCompile(`^([\d.][\d._]*(?:[eE]\+?\d+)?)\s*([A-Za-z]*)(?:\s*[;\s]\s*(\d+,\d+)|\s*[,;\s]\s*([\d.]+(?:[eE][+-]?\d+)?))\s*%?$`)
	// A header may give the sizes' unit, as in "size (KB)".
	cdfHeader = regexp.MustCompile(`(?i)[(\[_ ]([KMG]i?B|packets|pkts)\b`)
	// The headings of a spreadsheet's columns. A share counts only if no other column is called cumulative.
	sizeHeading   = regexp.MustCompile(`(?i)size|bytes`)
	shareHeadings = []*regexp.Regexp{regexp.MustCompile(`(?i)cdf|cumul`), regexp.MustCompile(`(?i)share|percent|prob`)}
)

// sizesAndShares cuts a table that has other columns, or another order, down to those two. Lines keep their numbers.
func sizesAndShares(file text.File) string {
	size, share := -1, -1
	table, ok := text.OpenTable(file, func(row []string) bool {
		for _, heading := range shareHeadings {
			if share = slices.IndexFunc(row, heading.MatchString); share >= 0 {
				break
			}
		}
		size = slices.IndexFunc(row, sizeHeading.MatchString)
		return size >= 0 && share >= 0 && size != share
	})
	if !ok || len(table.Header) == 2 && size == 0 {
		return file.Text
	}
	lines := make([]string, strings.Count(file.Text, "\n")+1)
	lines[0] = "_" + table.Header[size] // for its unit
	for {
		row, problem := table.Next()
		if problem != nil || row != nil && len(row) <= max(size, share) {
			return file.Text
		} else if row == nil {
			return strings.Join(lines, "\n")
		}
		lines[table.At(size).Line-1] = strings.TrimSpace(row[size]) + ";" + strings.TrimSpace(row[share])
	}
}

// readCDF reads rows of a size and the share of flows up to it, in percent or from 0 to 1.
func readCDF(file text.File) (cdf traffic.CDF, err error) {
	at, last, bareUnit := source.Position{File: file.Name}, source.Position{File: file.Name}, "B"
	for line := range strings.Lines(sizesAndShares(file)) {
		at.Line++
		line, _, _ = strings.Cut(strings.ReplaceAll(line, `"`, ""), "#")
		line = strings.Trim(line, " \t\n,;\u00a0")
		parts := cdfRow.FindStringSubmatch(line)
		isTitle := len(cdf) == 0 && strings.IndexAny(line, "0123456789.-") != 0
		if header := cdfHeader.FindStringSubmatch(line); isTitle && header != nil {
			bareUnit = header[1]
		}
		if line == "" || isTitle {
			continue
		}
		if parts == nil {
			return nil, source.Problemf(at, "%.60q is not a point of a CDF: write a size and the share of flows up to it, such as 10000 15", line)
		}
		if strings.Contains(line, ";") && text.Thousands.MatchString(line) {
			return nil, source.Problemf(at, "%s could have a decimal point or a thousands separator: write the size in plain digits", parts[1])
		}
		point, err := readPoint(parts, bareUnit)
		if err != nil {
			return nil, source.Problemf(at, "%v", err)
		}
		if n := len(cdf); n > 0 && (point.Size < cdf[n-1].Size || point.Percent < cdf[n-1].Percent) {
			return nil, source.Problemf(at, "this point is below the one before: sort the rows by size, and make the shares cumulative")
		}
		cdf, last = append(cdf, point), at
	}
	return inPercent(cdf, last)
}

func readPoint(parts []string, bareUnit string) (point traffic.Point, err error) {
	if parts[2] != "" {
		bareUnit = parts[2]
	}
	if err := point.Size.UnmarshalText([]byte(parts[1] + bareUnit)); err != nil {
		return point, err
	}
	if point.Size > largestFlow {
		return point, source.Problemf(source.Position{}, "%s is too large a flow: write %s or less", point.Size, largestFlow)
	}
	share := strings.Replace(parts[3]+parts[4], ",", ".", 1)
	if point.Percent, err = strconv.ParseFloat(share, 64); err != nil {
		return point, source.Problemf(source.Position{}, "%q is not a share: write a number such as 97.5", share)
	}
	return point, nil
}

func inPercent(cdf traffic.CDF, last source.Position) (traffic.CDF, error) {
	if len(cdf) == 0 {
		return nil, source.Problemf(last, "this holds no CDF: write rows of a size and the share of flows up to it, such as 10000 15")
	}
	end := cdf[len(cdf)-1]
	if end.Size == 0 || end.Percent != 1 && end.Percent != 100 {
		return nil, source.Problemf(last, "the CDF ends at %s and a share of %g: put sizes first, and end at the largest with a share of 1 or 100", end.Size, end.Percent)
	}
	for i := range cdf {
		cdf[i].Percent *= 100 / end.Percent
	}
	return cdf, nil
}
