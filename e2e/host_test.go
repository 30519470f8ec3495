package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"crosscheck/internal/tools"
)

const callTimeout = 4 * time.Minute

// A host is an MCP client that holds the server to the protocol: each line is
// JSON-RPC, and each result fits its tool's schema and size.
type host struct {
	*user
	process *exec.Cmd
	stdin   io.WriteCloser
	ended   chan struct{}
	tools   []doc

	mu       sync.Mutex
	lastID   int
	waiting  map[int]chan doc
	progress []doc
}

func (u *user) serve(flags ...string) *host { return u.serveTo(nil, flags...) }

// serveTo copies what the server says on stderr, which is safe to read after hangUp.
func (u *user) serveTo(stderr io.Writer, flags ...string) *host {
	u.t.Helper()
	h := &host{user: u, process: u.command(append([]string{"serve"}, flags...)...), ended: make(chan struct{}), waiting: map[int]chan doc{}}
	h.process.Stderr = stderr
	h.stdin, _ = h.process.StdinPipe()
	stdout, _ := h.process.StdoutPipe()
	if err := h.process.Start(); err != nil {
		u.t.Fatal(err)
	}
	go h.read(stdout)
	u.t.Cleanup(h.hangUp)

	h.await(h.request("initialize", obj{"protocolVersion": "2025-11-25", "capabilities": obj{}, "clientInfo": obj{"name": "test", "version": "0"}})).
		want(obj{"result.serverInfo.name": "crosscheck"})
	h.notify("notifications/initialized", obj{})
	h.tools = h.await(h.request("tools/list", obj{})).list("result.tools")
	return h
}

// resultSchemas are the snapshots, by tool. The list has no room for them.
var resultSchemas = sync.OnceValue(func() map[string]*jsonschema.Resolved {
	schemas := map[string]*jsonschema.Resolved{}
	for _, tool := range (tools.Listing{Full: true}).Tools() {
		var schema jsonschema.Schema
		err := json.Unmarshal(tool.OutputSchema, &schema)
		if err == nil {
			schemas[tool.Name], err = schema.Resolve(nil)
		}
		if err != nil {
			panic(err)
		}
	}
	return schemas
})

func (h *host) read(stdout io.Reader) {
	defer close(h.ended)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		message := doc{t: h.t}
		if err := json.Unmarshal(lines.Bytes(), &message.value); err != nil || message.text("jsonrpc") != "2.0" {
			h.t.Errorf("stdout has a line that is not JSON-RPC: %.200q", lines.Text())
		}
		h.mu.Lock()
		if id, ok := message.at("id").value.(float64); ok {
			h.waiting[int(id)] <- message
			delete(h.waiting, int(id))
		} else if token, ok := message.at("params.progressToken").value.(float64); ok {
			if h.progress = append(h.progress, message.at("params")); h.waiting[int(token)] == nil {
				h.t.Errorf("progress came after its call's result: %s", lines.Text())
			}
		}
		h.mu.Unlock()
	}
	_ = h.process.Wait()
}

// hangUp closes stdin, and waits for the server to end.
func (h *host) hangUp() {
	h.stdin.Close()
	select {
	case <-h.ended:
	case <-time.After(time.Minute):
		_ = h.process.Process.Kill()
		h.t.Error("the server did not end with its stdin")
	}
}

func (h *host) notify(method string, params obj) {
	fmt.Fprintln(h.stdin, encode(obj{"jsonrpc": "2.0", "method": method, "params": params}))
}

type pending struct {
	id    int
	reply chan doc
}

func (h *host) request(method string, params obj) pending {
	h.mu.Lock()
	h.lastID++
	p := pending{h.lastID, make(chan doc, 1)}
	h.waiting[p.id] = p.reply
	h.mu.Unlock()
	params["_meta"] = obj{"progressToken": p.id}
	fmt.Fprintln(h.stdin, encode(obj{"jsonrpc": "2.0", "id": p.id, "method": method, "params": params}))
	return p
}

func (h *host) await(p pending) doc {
	h.t.Helper()
	select {
	case reply := <-p.reply:
		return reply
	case <-h.ended:
		h.t.Fatal("the server ended")
	case <-time.After(callTimeout):
		h.t.Fatal("the server did not answer")
	}
	return doc{}
}

func (h *host) begin(tool string, arguments obj) pending {
	return h.request("tools/call", obj{"name": tool, "arguments": arguments})
}

// call returns an ordinary result.
func (h *host) call(tool string, arguments obj) doc {
	h.t.Helper()
	reply := h.await(h.begin(tool, arguments))
	result, text := reply.at("result.structuredContent"), reply.text("result.content.0.text")
	if result.value == nil || reply.at("result.isError").value == true {
		h.t.Fatalf("%s failed: %s", tool, encode(reply.value))
	}
	if err := resultSchemas()[tool].Validate(result.value); err != nil {
		h.t.Errorf("%s broke its schema: %v", tool, err)
	}
	if len(text) >= 40_000 || encode(parse(h.t, text).value) != encode(result.value) {
		h.t.Errorf("the text of %s is too long or is not its structured content: %d bytes", tool, len(text))
	}
	return result
}

// refusal returns the text of an isError result.
func (h *host) refusal(tool string, arguments obj) string {
	h.t.Helper()
	return h.await(h.begin(tool, arguments)).want(obj{"result.isError": true}).text("result.content.0.text")
}

func (h *host) progressSoFar() []doc {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]doc(nil), h.progress...)
}
