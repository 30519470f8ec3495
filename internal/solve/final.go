package solve

import (
	"slices"
	"strings"

	"crosscheck/internal/consult"
	"crosscheck/internal/excerpt"
	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
)

// maxFinalBlocks bounds the work of comparing a reply's blocks with each other.
const maxFinalBlocks = 50

var (
	calledName = lazy.Regexp("([\\pL_]\\w*)\\(|`(\\w+)`|\\b(?:class|function) (\\w+)")
	// invocation starts a block that shows how to run the answer.
	invocation = lazy.Regexp(`\A\s*(?:#.*\s+)*(?:\$ |>>> |\./|chmod |pip3? install |(?:sh|bash|python3?|node|go run) [\w./-]+\.\w+)`)
)

// finalCandidates orders the parts of a reply by the reply alone, with its last
// word first. The others are there for when that one does not apply.
func (p *Problem) finalCandidates(reply string) []candidate {
	file, language := p.answerForm()
	usual := p.judge.candidates(reply)
	if file == nil && p.in.Verifier.Kind == Tests || language == "markdown" && usual[0].text == strings.TrimSpace(reply) {
		return usual
	}
	isProgram := file == nil && language == "python"
	blocks := codeBlocks(reply)
	if isProgram && blocks[0].Body == reply {
		blocks = betweenSentences(reply)
	}
	var all []snippet
	for _, block := range blocks[max(0, len(blocks)-maxFinalBlocks):] {
		all = append(all, readSnippet(block))
	}
	asked := p.askedNames(file)
	var found []candidate
	for _, s := range slices.Backward(answersAmong(all, asked, file, language)) {
		text := s.Body
		if isProgram {
			text = s.completedFrom(all, asked)
		}
		found = append(found, candidate{text: text, isPatch: file != nil && language != "diff" && looksLikePatch(s.Block)})
	}
	if found[0].isPatch && len(found) > 1 { // its hunks may be spread over several blocks
		var diffs strings.Builder
		for _, c := range slices.Backward(found) {
			if c.isPatch {
				diffs.WriteString(consult.Fenced("", c.text))
			}
		}
		found = slices.Insert(found, 0, candidate{text: diffs.String(), isPatch: true})
	}
	found = bounded(found)
	for i, c := range found {
		if !c.isPatch && p.in.Verifier.Kind != Tests {
			found[i].text = strings.TrimSpace(c.text)
		}
	}
	return found
}

// answerForm returns the target and the answer's language, where they are known.
func (p *Problem) answerForm() (file *target, language string) {
	switch j := p.judge.(type) {
	case *testsJudge:
		file = j.target
	case *textJudge:
		file = j.target
	}
	if file != nil {
		return file, languageOfFile(file.path)
	}
	if p.in.Verifier.Kind != Shell {
		return nil, ""
	}
	return nil, project.LanguageOf(p.in.Verifier.Cmd)
}

// askedNames are the functions that the problem speaks of, or only those that its command names too.
func (p *Problem) askedNames(file *target) names {
	text := p.in.Problem + "\n" + p.in.Context
	if file != nil {
		text += "\n" + string(file.old.Bytes())
	}
	spoken, commanded := namesIn(calledName, text), names{}
	for _, arg := range p.in.Verifier.Cmd {
		if spoken[arg] {
			commanded[arg] = true
		}
	}
	if len(commanded) > 0 {
		return commanded
	}
	return spoken
}

// answersAmong leaves out examples, output, quotations and helpers. It keeps the order, and at least one.
func answersAmong(all []snippet, asked names, file *target, language string) []snippet {
	kept := all
	prefer := func(wanted func(snippet) bool) {
		if some := slices.DeleteFunc(slices.Clone(kept), func(s snippet) bool { return !wanted(s) }); len(some) > 0 {
			kept = some
		}
	}
	isDiff := func(s snippet) bool { return file != nil && looksLikePatch(s.Block) }
	answers := func(s snippet) bool { return s.defines.meets(asked) || s.isBody || isDiff(s) }
	longest := func() (n int) {
		for _, s := range kept {
			n = max(n, len(s.Body))
		}
		return n
	}

	prefer(func(s snippet) bool {
		return !slices.Contains(transcripts, languageOf(s.Lang)) || languageOf(s.Lang) == language
	})
	prefer(func(s snippet) bool { return !invocation.MatchString(s.Body) })
	prefer(func(s snippet) bool {
		return language != "" && languageOf(s.Lang) == language || s.Lang == "" && answers(s) || isDiff(s)
	})
	if file != nil && file.old != nil {
		old := strings.TrimSpace(excerpt.Text(file.old.Data))
		prefer(func(s snippet) bool { return strings.TrimSpace(s.Body) != old })
		least := min(longest(), len(old)) / 4
		prefer(func(s snippet) bool { return isDiff(s) || len(s.Body) >= least })
	}
	prefer(func(s snippet) bool { return isDiff(s) || !slices.ContainsFunc(kept, s.isQuotedFrom) })
	if slices.ContainsFunc(kept, answers) {
		prefer(answers)
		return kept
	}
	prefer(func(s snippet) bool { return s.Lang != "" })
	least := longest() / 4
	prefer(func(s snippet) bool { return len(s.Body) >= least })
	return kept
}

// sentence is a line that starts as prose does, and as hardly any Python does.
var sentence = lazy.Regexp("\\A[*_]*\\p{Lu}[\\pL'’]*(?:[,.:!]?[*_]* +[\\pL`][^=]*\\z| +\\pL+ +[\\pL`]|[.:!][*_]*\\s*\\z)")

// betweenSentences finds the Python functions in a reply that has no fence.
func betweenSentences(reply string) []patch.Block {
	var blocks []patch.Block
	var code strings.Builder
	flush := func() {
		if strings.TrimSpace(code.String()) != "" {
			blocks = append(blocks, patch.Block{Body: code.String()})
		}
		code.Reset()
	}
	for line, inString := range pythonLines(reply) {
		if !inString && sentence.MatchString(line) {
			flush()
		} else {
			code.WriteString(line)
		}
	}
	flush()
	if !slices.ContainsFunc(blocks, func(b patch.Block) bool { s := readSnippet(b); return len(s.defines) > 0 || s.isBody }) {
		return []patch.Block{{Body: reply}}
	}
	return blocks
}
