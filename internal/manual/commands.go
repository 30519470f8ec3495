package manual

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Step is one command of a console block, with what the page says that it does.
type Step struct {
	Command string
	// Exit is 0, unless the command ends in a comment such as "# exits 1".
	Exit int
	// Shown is its stdout. In it … stands for any text of a line, or alone for any lines.
	Shown []string
}

var exitComment = regexp.MustCompile(`# exits (\d)$`)

// Steps returns the commands of the page's console blocks, in order. Each starts
// with "$ ", and goes on to the next line after a backslash.
func (p Page) Steps() (steps []Step) {
	for _, block := range p.Blocks {
		if block.Language != "console" {
			continue
		}
		for _, line := range joinedLines(block.Text) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				steps = append(steps, Step{Command: command})
				if status := exitComment.FindStringSubmatch(command); status != nil {
					steps[len(steps)-1].Exit, _ = strconv.Atoi(status[1])
				}
			} else if len(steps) > 0 {
				steps[len(steps)-1].Shown = append(steps[len(steps)-1].Shown, line)
			}
		}
	}
	return steps
}

// Shows reports whether the page shows this output, and all of it.
func (s Step) Shows(stdout string) bool {
	pattern := `\A`
	for _, line := range s.Shown {
		if line == "…" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + ` *\n`
		}
	}
	return regexp.MustCompile(pattern + `\z`).MatchString(stdout)
}

func joinedLines(text string) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\\\n", " "), "\n"), "\n")
}

var (
	word = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	// A folded YAML command has its later flags at the starts of lines.
	foldedFlag = regexp.MustCompile(`\n +--`)
	// A program follows one of these, or an assignment, or starts its line.
	beforeProgram = []string{"|", "&&", "||", ";", "--", "run:", "sudo"}
	afterCommand  = []string{"|", "&&", "||", ";", ">", ">>", "<", "#"}
)

// Calls returns the arguments of each use of a program in the page's code, unquoted.
func (p Page) Calls(program string) (calls [][]string) {
	lines := slices.Clone(p.Spans)
	for _, block := range p.Blocks {
		if block.Language == "sh" || block.Language == "yaml" {
			lines = append(lines, joinedLines(foldedFlag.ReplaceAllString(block.Text, " --"))...)
		}
	}
	for _, step := range p.Steps() {
		lines = append(lines, step.Command)
	}
	for _, line := range lines {
		words := word.FindAllString(line, -1)
		for i, name := range words {
			if name == "#" {
				break
			}
			startsCommand := i == 0 || slices.Contains(beforeProgram, words[i-1]) || strings.Contains(words[i-1], "=")
			if startsCommand && (name == program || strings.HasSuffix(name, "bin/"+program)) {
				calls = append(calls, argumentsIn(words[i+1:]))
			}
		}
	}
	return calls
}

func argumentsIn(words []string) (arguments []string) {
	for _, argument := range words {
		if slices.Contains(afterCommand, argument) {
			break
		}
		arguments = append(arguments, strings.Trim(argument, `'"`))
	}
	return arguments
}
