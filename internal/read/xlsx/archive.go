package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/blr-go/blr/internal/read/source"
)

// Limits on the unpacked parts of a workbook. A sheet is streamed; the others are held in memory.
const (
	maxSheetBytes = 4 << 30
	maxPartBytes  = 256 << 20
)

// An archive is the parts of a workbook, by their names as partName spells them.
type archive map[string]*zip.File

func openArchive(file *io.SectionReader) (archive, error) {
	z, err := zip.NewReader(file, file.Size())
	if z == nil { // with a reader comes at most a warning about backslashes
		return nil, err
	}
	z.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := archive{}
	for _, f := range z.File {
		a[partName("/", f.Name)] = f
	}
	return a, nil
}

// partName resolves a name that is given in a folder. Names that differ only in
// case, in escapes or in the slant of their slashes are one.
func partName(folder, name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	if name = strings.ToLower(strings.ReplaceAll(name, `\`, "/")); path.IsAbs(name) {
		folder = "/"
	}
	return path.Join(folder, name)
}

// open opens a part. Package zip fails if it unpacks to more than its stated size.
func (a archive) open(part string, limit uint64) (io.Reader, int64, error) {
	f := a[part]
	if f == nil {
		return nil, 0, fmt.Errorf("it has no %s", part)
	}
	if f.UncompressedSize64 > limit {
		return nil, 0, source.Refuse("%s unpacks to more than the limit of %d MiB; save the sheet as CSV", part, limit>>20)
	}
	text, err := f.Open()
	return text, int64(f.UncompressedSize64), err
}

// decode reads one of the small parts.
func (a archive) decode(part string, v any) error {
	text, _, err := a.open(part, maxPartBytes)
	if err != nil {
		return err
	}
	d := xml.NewDecoder(asUTF8(text))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err = d.Decode(v); err == nil {
		_, err = io.Copy(io.Discard, text) // at whose end the checksum is verified
	}
	if err != nil {
		return fmt.Errorf("%s: %w", part, err)
	}
	return nil
}

// A link is a relationship of one part to another.
type link struct {
	ID   string `xml:"Id,attr"`
	Kind string `xml:"Type,attr"` // its last word, which the strict and the transitional standard share
	Part string `xml:"Target,attr"`
}

// links returns the relationships of a part, or for "/" those of the archive.
func (a archive) links(part string) ([]link, error) {
	folder, name := path.Split(part)
	list := folder + "_rels/" + name + ".rels"
	if a[list] == nil {
		return nil, nil
	}
	var all struct {
		Links []link `xml:"Relationship"`
	}
	err := a.decode(list, &all)
	for i, l := range all.Links {
		all.Links[i] = link{l.ID, path.Base(l.Kind), partName(folder, l.Part)}
	}
	return all.Links, err
}

func (a archive) mainPart() (string, error) {
	links, err := a.links("/")
	if err != nil {
		return "", err
	}
	for _, l := range links {
		if l.Kind == "officeDocument" && path.Ext(l.Part) != ".bin" {
			return l.Part, nil
		}
	}
	return "", source.Refuse("this zip archive is not an xlsx workbook; unpack it first, or if it is another kind of workbook save it as xlsx")
}
