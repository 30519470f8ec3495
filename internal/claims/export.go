package claims

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crosscheck/internal/phrase"
	"crosscheck/internal/store"
)

const (
	exportVersion = 1
	maxLabelChars = 160
)

// An Export is a session's graph, oldest first.
type Export struct {
	Version   int        `json:"version"`
	SessionID string     `json:"session_id"`
	Claims    []Claim    `json:"claims"`
	Edges     []Relation `json:"edges"`
}

// Export reads a whole session.
func (g *Graph) Export(session string) (e Export, err error) {
	e = Export{Version: exportVersion, SessionID: session}
	// Edges come first, so that another process cannot add one whose claims were not read.
	e.Edges, err = store.Collect(g.db, scanRelation, `SELECT src_id, l.kind, dst_id FROM claims a
		CROSS JOIN claim_links l ON src_id = a.id CROSS JOIN claims b ON b.id = dst_id
		WHERE a.session_id = ?1 AND b.session_id = ?1 ORDER BY l.id`, session)
	if err != nil {
		return e, err
	}
	e.Edges = orEmpty(e.Edges)
	e.Claims, err = g.read(claimsTable+` WHERE c.session_id = ? ORDER BY c.id`, session)
	return e, err
}

var arrows = map[EdgeKind]string{Supports: "-->", Attacks: "--x", DerivesFrom: "-.->", MergesWith: "-.-"}

// Mermaid draws the claims, their edges and their evidence as a flowchart.
func (e Export) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart RL\n")
	for _, c := range e.Claims {
		heading := slices.DeleteFunc([]string{fmt.Sprint("claim ", c.ID), string(c.Kind), c.Provider, string(c.Standing)}, func(s string) bool { return s == "" })
		fmt.Fprintf(&out, "  c%d[\"%s<br>%s\"]\n", c.ID, label(strings.Join(heading, ", ")), label(c.Text))
		for i, piece := range c.Evidence {
			arrow := "-.-"
			if piece.Status == QuoteFound || piece.Status == TestShowed {
				arrow = "==>"
			}
			fmt.Fprintf(&out, "  e%dn%d([\"%s\"]) %s|%s| c%d\n",
				c.ID, i, label(fmt.Sprintf("%s %.12s %s", piece.Kind, piece.Hash, piece.Quote)), arrow, spaced(string(piece.Status)), c.ID)
		}
	}
	for _, edge := range e.Edges {
		if arrow, known := arrows[edge.Kind]; known {
			fmt.Fprintf(&out, "  c%d %s|%s| c%d\n", edge.From, arrow, spaced(string(edge.Kind)), edge.To)
		}
	}
	return out.String()
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

// label writes as an entity all that Mermaid, its Markdown or HTML could act on.
func label(text string) string {
	chars := []rune(phrase.Shortened(phrase.OneLine(text), maxLabelChars))
	var out strings.Builder
	for i, c := range chars {
		switch {
		case unicode.In(c, unicode.Cc, unicode.Bidi_Control):
			out.WriteRune(unicode.ReplacementChar)
		case c == ' ' && strings.HasSuffix(out.String(), "direction"): // "direction TB" is a statement, even in quotes
			out.WriteString("#32;")
		case c == '.' && (i+1 == len(chars) || chars[i+1] == ' '), // elsewhere it could make a link
			c == ' ' || c == ',' || unicode.In(c, unicode.Letter, unicode.Number, unicode.Mark):
			out.WriteRune(c)
		default:
			fmt.Fprintf(&out, "#%d;", c)
		}
	}
	return out.String()
}
