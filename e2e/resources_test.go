package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

func (h *host) resource(uri string) string {
	h.t.Helper()
	return h.await(h.request("resources/read", obj{"uri": uri})).want(obj{"error": nil, "result.contents.0.uri": uri}).text("result.contents.0.text")
}

// unreadable returns why there is no such resource.
func (h *host) unreadable(uri string) string {
	h.t.Helper()
	return h.await(h.request("resources/read", obj{"uri": uri})).want(obj{"error.code": -32002}).text("error.message")
}

// listedResources reads each, and returns their URIs.
func (h *host) listedResources() (uris string) {
	for _, listed := range h.await(h.request("resources/list", obj{})).list("result.resources") {
		h.resource(listed.text("uri"))
		uris += listed.text("uri") + "\n"
	}
	return uris
}

func TestReceiptsAndLongOutputsAreResources(t *testing.T) {
	u := newUser(t, map[string]string{"a.txt": "a\n"})
	h := u.serve()
	h.await(h.request("resources/list", obj{})).want(obj{"result.resources": []any{}})
	got := h.call("verify", obj{"cmd": shell("seq 20000; echo ops@example.test")})
	job, receipt := "crosscheck://jobs/"+got.text("job_id"), "crosscheck://receipts/"+got.text("receipt")

	var whole strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&whole, i+1)
	}
	if h.resource(job+"/output") != whole.String()+"ops@example.test\n" {
		t.Error("the output is not whole")
	}
	parse(t, h.resource(job)).want(obj{"verdict": "pass", "truncated": nil})
	record, _, _ := strings.Cut(job, "-")
	wantIn(t, h.resource(record+"/output"), "[REDACTED_EMAIL]")
	wantIn(t, h.unreadable(record+"-wrongkey"), "copy it whole")
	wantIn(t, h.unreadable(job+"/nothing"), "no text field", "output")
	wantIn(t, h.listedResources(), receipt+"\n", record+"\n")

	parse(t, h.resource("crosscheck://receipts/latest")).want(obj{"predicate.verdict": "pass"})
	if checked := u.pipe(h.resource(receipt+"/envelope"), "receipt", "check", "-"); checked.code != 0 {
		t.Errorf("%+v", checked)
	}
	files, _ := filepath.Glob(filepath.Join(u.home, ".crosscheck", "receipts", got.text("receipt")+"*"))
	if len(files) != 1 || os.WriteFile(files[0], []byte("{}"), 0o600) != nil {
		t.Fatal(files)
	}
	wantIn(t, h.await(h.request("resources/read", obj{"uri": receipt})).text("error.message"), "was changed")
}

func TestSnapshotsAndTranscriptsAreResourcesWithoutKeys(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<html><h1>Queues</h1><p>The key is %s.</p></html>", fakeKey)
	}))
	defer site.Close()
	u := withoutEngine(t, nil)
	u.addModel("a", says("use a queue")...)
	u.set("fetch", obj{"url_allowlist": []string{site.URL + "/"}, "allow_private": true})
	h := u.serve()
	snapshot := "crosscheck://snapshots/" + h.call("fetch", obj{"url": site.URL + "/page"}).text("sha256")
	transcript := "crosscheck://transcripts/" + filepath.Base(h.call("confer", obj{"question": "How?"}).text("transcript_path"))

	wantIn(t, h.resource(snapshot), "# Queues")
	wantNotIn(t, h.resource(snapshot), fakeKey)
	parse(t, h.resource(transcript)).want(obj{"answers.0.response": "use a queue"})
	wantIn(t, h.listedResources(), snapshot, transcript)
	parse(t, h.resource("crosscheck://tools/confer")).want(obj{"name": "confer", "inputSchema.properties.question.description": "What to ask.", "outputSchema.properties.budget.type": "object"})
}

func TestResourceNamesLeadNowhereElse(t *testing.T) {
	u := withoutEngine(t, nil)
	u.addModel("a")
	rig.Write(t, u.home, map[string]string{".crosscheck/transcripts/notes.json": fakeKey})
	h := u.serve()
	for _, kind := range []string{"receipts", "snapshots", "transcripts", "jobs", "tools"} {
		for _, id := range []string{"", "notes.json", "..%2F..%2F.env", "../../.env", "-", strings.Repeat("0", 64), "a,b"} {
			wantNotIn(t, h.unreadable("crosscheck://"+kind+"/"+id), fakeKey)
		}
	}
}
