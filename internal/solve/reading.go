package solve

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/consult"
	"crosscheck/internal/excerpt"
	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
	"crosscheck/internal/workspace"
	"crosscheck/sandbox"
)

const (
	// maxReadRounds is for each attempt, and maxWanted for each round.
	maxReadRounds = 3
	maxWanted     = 20
	maxPathBytes  = 500
	// maxGlobChoices bounds a glob's stars and its commas, each of which multiplies the time to match it.
	maxGlobChoices = 6
)

var readLine = lazy.Regexp("(?m)^(?:[ \t*_>-]|\\d+[.)])*READ[*_]*:\\**[ \t]*[`\"']?([^`\"\r\n]*[^`\"'\\s])")

// A reading is what a lane has asked for and got.
type reading struct {
	files []excerpt.File
	// answers are to the latest requests that brought no file.
	answers []string
}

// wantedFiles is empty unless the reply only asks: the words may be part of a proposal.
func wantedFiles(reply string) (names []string) {
	isProposal := func(line string) bool { return !readLine.MatchString(line) && strings.TrimSpace(line) != "" }
	for i, part := range strings.Split(reply, "```") {
		if _, body, _ := strings.Cut(part, "\n"); i%2 == 1 && slices.ContainsFunc(strings.Split(body, "\n"), isProposal) {
			return nil
		}
	}
	if _, gaveUp := givesUp(reply); gaveUp || newName.MatchString(reply) || patchOpener.MatchString(reply) {
		return nil
	}
	for _, match := range readLine.FindAllStringSubmatch(reply, -1) {
		name := strings.TrimPrefix(match[1], sandbox.WorkDir+"/")
		if strings.Count(strings.TrimSuffix(match[0], match[1]), "**") == 1 { // the whole line is bold
			name = strings.TrimSuffix(name, "**")
		}
		if name = path.Clean(name); len(names) < maxWanted && len(name) <= maxPathBytes && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p *Problem) mayRead() bool { return p.project != nil && *cmp.Or(p.in.MayRead, new(true)) }

// unshown lists the snapshot's files that are in no prompt so far.
func (p *Problem) unshown(read *reading) []string {
	shown := map[string]bool{}
	for _, file := range slices.Concat(p.files, read.files) {
		shown[file.Name] = true
	}
	return slices.DeleteFunc(p.project.Paths(), func(name string) bool { return shown[name] })
}

// aboutReading is the part of a prompt that offers files, and answers the last request for them.
func (p *Problem) aboutReading(read *reading, round int) string {
	if !p.mayRead() {
		return ""
	}
	text, unshown := strings.Join(read.answers, "\n")+"\n\n", p.unshown(read)
	switch {
	case round == maxReadRounds || round > 0 && len(unshown) == 0:
		// The number keeps the cache from answering a repeated request with the same reply.
		return text + fmt.Sprintf("You have asked %d times, and no more files can be read. Send your proposal now.", round)
	case len(unshown) == 0:
		return ""
	}
	text += fmt.Sprintf("If you need other files first, reply with nothing but lines of the form READ: PATH, %d at most. "+
		"A folder or a glob lists its files. Rounds of this that are left: %d.\n\n", maxWanted, maxReadRounds-round)
	if p.in.TargetPath != "" { // otherwise the brief lists them
		text += consult.Listing("The project's other files:", unshown, maxPathsListed)
	}
	return text
}

// read adds files of the snapshot, of room bytes at most, and returns their names. It
// has one answer for a file that is absent, secret or hidden, so that none can be told from another.
func (p *Problem) read(into *reading, wanted []string, room int) (names []string) {
	into.answers = nil
	room = min(room, excerpt.MaxBytes-excerpt.Size(p.files)-excerpt.Size(into.files))
	paths := p.project.Paths()
	for _, name := range wanted {
		answer := func(text string) { into.answers = append(into.answers, fmt.Sprintf("%q %s", name, text)) }
		at, isFile := slices.BinarySearch(paths, name)
		if !isFile && strings.Count(name, "*")+strings.Count(name, ",") > maxGlobChoices {
			answer("is too complex a glob.")
			continue
		}
		if !isFile {
			matching := slices.DeleteFunc(slices.Clone(paths), func(other string) bool { return !project.Matches([]string{name}, other) })
			if list := consult.Listing("holds:", matching, maxPathsListed); len(matching) == 0 {
				answer("is not among the files that may be read.")
			} else if room -= len(list); room < 0 {
				room += len(list)
				answer("holds too many files to list.")
			} else {
				answer(list)
			}
			continue
		}
		if !slices.Contains(p.unshown(into), name) {
			answer("is shown above.")
			continue
		}
		if p.project.Files[at].Content.Size() > int64(room) {
			answer("is too large for the room that is left.")
			continue
		}
		file, err := p.project.Read(name)
		switch isIt := func(f workspace.File) bool { return f.Path == name }; {
		case err != nil || slices.ContainsFunc(p.project.Admitted(), isIt) || p.project.LooksSecret(name, file.Data):
			answer("is not among the files that may be read.")
		case file.Mode&fs.ModeSymlink != 0:
			answer(fmt.Sprintf("is a link to %q.", file.Data))
		case excerpt.IsBinary(file.Data):
			answer("is not text.")
		default:
			shown := excerpt.File{Name: name, Text: excerpt.Text(file.Data)}
			into.files, names, room = append(into.files, shown), append(names, name), room-excerpt.Size([]excerpt.File{shown})
		}
	}
	return names
}
