// Package mcp is the front door for MCP hosts.
//
// Start with [Serve]. It speaks the protocol and decides nothing: each call goes
// to the same typed function that the CLI uses.
package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"crosscheck/internal/tools"
)

// workers is the library's maximum. With its default of 5, a status poll would
// wait behind five long calls.
const workers = 100

// maxLineBytes leaves room for arguments just past their own limit, so that those get an answer.
const maxLineBytes = tools.MaxArgumentBytes + 1<<20

// Serve answers JSON-RPC from in until it ends or ctx does, and then cancels the
// calls under way. Only one may run in a process.
func Serve(ctx context.Context, service *tools.Service, version string, in io.Reader, out io.Writer) error {
	wire := &lineWriter{to: out}
	listing, hooks := service.Listing(), &server.Hooks{}
	core := server.NewMCPServer("crosscheck", version, server.WithToolCapabilities(false), server.WithResourceCapabilities(false, false),
		server.WithInstructions(listing.Instructions()), server.WithHooks(hooks))
	for _, tool := range listing.Tools() {
		core.AddTool(describe(tool), handler(service, wire))
	}
	addResources(core, hooks, service)
	stdio := server.NewStdioServer(core)
	server.WithWorkerPoolSize(workers)(stdio)
	if err := stdio.Listen(ctx, &lineBound{from: in}, wire); ctx.Err() == nil {
		return err
	}
	return nil
}

func describe(tool tools.Listed) protocol.Tool {
	hints := tool.Annotations
	return protocol.Tool{
		Name: tool.Name, Title: tool.Title, Description: tool.Description, RawInputSchema: tool.InputSchema, RawOutputSchema: tool.OutputSchema,
		Annotations: protocol.ToolAnnotation{Title: hints.Title, ReadOnlyHint: &hints.ReadOnly, DestructiveHint: &hints.Destructive, OpenWorldHint: &hints.OpenWorld},
	}
}

func handler(service *tools.Service, wire io.Writer) server.ToolHandlerFunc {
	return func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		progress := func(string) {}
		if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
			var stop func()
			progress, stop = startProgress(wire, meta.ProgressToken)
			defer stop()
		}
		reply, err := service.Call(ctx, request.Params.Name, request.Params.RawArguments, progress)
		if err != nil {
			// A model sees this text. It would not see a JSON-RPC error's.
			return protocol.NewToolResultError(err.Error()), nil //nolint:nilerr
		}
		result := protocol.NewToolResultText(string(reply.JSON))
		result.RawStructuredContent = reply.JSON
		return result, nil
	}
}

// A lineBound fails at a line that is too long, since the library would hold any line whole.
type lineBound struct {
	from io.Reader
	// held is the length of the line so far.
	held int
}

func (b *lineBound) Read(p []byte) (int, error) {
	// One byte past the limit is read, which has to be the line's end.
	if b.held > maxLineBytes {
		return 0, fmt.Errorf("a message from the host is over the limit of %d MB: restart the server, and send less", maxLineBytes>>20)
	}
	n, err := b.from.Read(p[:min(len(p), maxLineBytes+1-b.held)])
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		b.held = n - end - 1
	} else {
		b.held += n
	}
	return n, err
}

// A lineWriter keeps our messages and the library's apart. Each is one write.
type lineWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lineWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(line)
}
