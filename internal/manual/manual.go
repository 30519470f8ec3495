// Package manual reads the project's own Markdown, for the tests that hold it to the product.
//
// Only tests import it. Start with [Pages] or [Read].
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A Page is one Markdown file.
type Page struct {
	Path string
	// Anchors are those of its headings, as GitHub makes them.
	Anchors []string
	Links   []string
	// Spans are the code inside sentences and tables.
	Spans  []string
	Blocks []Block
}

// A Block is fenced code.
type Block struct{ Language, Text string }

// Pages reads the whole manual of the checkout at root.
func Pages(t testing.TB, root string) (pages []Page) {
	t.Helper()
	names, err := doublestar.Glob(os.DirFS(root), "{*.md,docs/**/*.md}")
	if err != nil || len(names) == 0 {
		t.Fatalf("no pages under %s: %v", root, err)
	}
	for _, name := range names {
		pages = append(pages, Read(t, filepath.Join(root, name)))
	}
	return pages
}

// Read parses one page.
func Read(t testing.TB, path string) Page {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page, headings := Page{Path: path}, map[string]int{}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			anchor := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(textOf(node, source)), ""), " ", "-")
			if headings[anchor]++; headings[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, headings[anchor]-1)
			}
			page.Anchors = append(page.Anchors, anchor)
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.CodeSpan:
			page.Spans = append(page.Spans, strings.ReplaceAll(textOf(node, source), "\n", " "))
		case *ast.FencedCodeBlock:
			page.Blocks = append(page.Blocks, Block{string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return page
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func textOf(node ast.Node, source []byte) (all string) {
	if leaf, isText := node.(*ast.Text); isText {
		return string(leaf.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += textOf(child, source)
	}
	return all
}
