package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crosscheck/evidence"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/lazy"
	"crosscheck/internal/receipt"
	"crosscheck/internal/snapshots"
	"crosscheck/internal/store"
	"crosscheck/internal/verify"
)

const (
	toolResources = "crosscheck://tools/"
	// resourcesListed is how many of each kind's newest are listed. The others can still be read.
	resourcesListed = 10

	mimeJSON, mimeText, mimeMarkdown = "application/json", "text/plain", "text/markdown"
)

// A ResourceKind is one sort of stored thing that a host can read whole, by URI.
type ResourceKind struct {
	Name, Description, MIMEType string
	// Template is an RFC 6570 template. Its variables are id, and for some kinds field.
	Template string

	// from names the tools that make such things, if only some do.
	from []string
	read func(c *call, id, field string) (string, error)
	// newest is nil for a kind that is not listed.
	newest func(p *parts) ([]stored, error)
}

type stored struct {
	id, about string
	at        time.Time
}

// A Resource is an entry in the list.
type Resource struct{ URI, Name, Description, MIMEType string }

var resourceKinds = []ResourceKind{
	{
		Name: "receipt", Template: "crosscheck://receipts/{id}", MIMEType: mimeJSON, read: readStatement, newest: newestReceipts,
		Description: "What a verdict rests on, once its signature has been checked. id is a result's receipt, its first six characters or more, or latest.",
	},
	{
		Name: "receipt envelope", Template: "crosscheck://receipts/{id}/envelope", MIMEType: mimeJSON, read: readEnvelope,
		Description: "The signed file itself, for crosscheck receipt check.",
	},
	{
		Name: "snapshot", Template: "crosscheck://snapshots/{id}", MIMEType: mimeMarkdown, read: readSnapshot, newest: newestSnapshots, from: []string{"fetch", "confer"},
		Description: "A fetched page as Markdown, once its hash has been checked. id is its sha256.",
	},
	{
		Name: "transcript", Template: "crosscheck://transcripts/{id}", MIMEType: mimeJSON, read: readTranscript, newest: newestTranscripts, from: []string{"confer", "review"},
		Description: "A panel's redacted result. id is the file name in transcript_path.",
	},
	{
		Name: "result", Template: "crosscheck://jobs/{id}", MIMEType: mimeJSON, read: readResult, newest: newestResults,
		Description: "A call's whole result. id is its job_id.",
	},
	{
		Name: "output", Template: "crosscheck://jobs/{id}/{field}", MIMEType: mimeText, read: readResult,
		Description: "One text of a result, uncut. field is such as output, patch or attempts.0.proposal.",
	},
	{
		Name: "tool", Template: toolResources + "{id}", MIMEType: mimeJSON, read: readTool,
		Description: "A tool's whole description, with the schemas of its arguments and its result. id is its name.",
	},
}

// ResourceKinds are those that the offered tools can make.
func (l Listing) ResourceKinds() []ResourceKind {
	return slices.DeleteFunc(slices.Clone(resourceKinds), func(kind ResourceKind) bool { return kind.from != nil && !l.Has(kind.from...) })
}

// ReadResource returns a resource's text. [IsBadInput] holds for the error if there is no such thing.
func (s *Service) ReadResource(kind ResourceKind, id, field string) (string, error) {
	p, done, err := s.enter()
	if err != nil {
		return "", err
	}
	defer done()
	text, err := kind.read(&call{parts: p, service: s}, id, field)
	return text, p.scrubbed(err)
}

// IsBadInput reports whether the caller is at fault.
func IsBadInput(err error) bool { return verify.VerdictOf(err) == verify.Invalid }

// Resources lists the newest of each kind. A fault costs only its entries, since a host lists as it starts.
func (s *Service) Resources() (list []Resource) {
	p, done, err := s.enter()
	if err != nil {
		return nil // each call says why
	}
	defer done()
	for _, kind := range s.opts.Listing.ResourceKinds() {
		if kind.newest == nil {
			continue
		}
		found, err := kind.newest(p)
		s.warnIf(p, "list each "+kind.Name, err)
		slices.SortStableFunc(found, func(a, b stored) int { return b.at.Compare(a.at) })
		for _, one := range found[:min(len(found), resourcesListed)] {
			list = append(list, Resource{
				URI: strings.Replace(kind.Template, "{id}", one.id, 1), Name: fmt.Sprintf("%s %.32s", kind.Name, one.id), MIMEType: kind.MIMEType,
				Description: strings.TrimSpace(one.about + " " + one.at.UTC().Format(time.RFC3339)),
			})
		}
	}
	return list
}

func (c *call) checkedReceipt(name string) (*receipt.Receipt, error) {
	id, err := c.receipts.Find(name)
	if errors.Is(err, receipt.ErrNotFound) {
		return nil, verify.BadInput(err)
	} else if err != nil {
		return nil, err
	}
	file, err := c.receipts.File(id)
	if err != nil {
		return nil, err
	}
	return receipt.Open(file, receipt.Trust{Keys: c.receipts.Keys.Trusted()})
}

func readStatement(c *call, id, _ string) (string, error) {
	checked, err := c.checkedReceipt(id)
	if err != nil {
		return "", err
	}
	return string(c.asResult(checked.Payload)), nil
}

func readEnvelope(c *call, id, _ string) (string, error) {
	checked, err := c.checkedReceipt(id)
	if err != nil {
		return "", err
	}
	// The operator may have named more keys since, and a signed file cannot be redacted.
	if statement := string(checked.Payload); c.redactor.Keys(statement) != statement {
		return "", errors.New("the receipt holds a value that is now among the operator's keys: verify the change again")
	}
	return string(checked.Envelope), nil
}

func newestReceipts(p *parts) (found []stored, _ error) {
	entries, err := p.receipts.List()
	for _, entry := range entries {
		found = append(found, stored{id: entry.ID, at: entry.Stored})
	}
	return found, err
}

func readSnapshot(c *call, hash, _ string) (string, error) {
	text, err := c.evidence().Text(hash)
	if errors.Is(err, evidence.ErrRefused) {
		err = verify.BadInput(err)
	}
	return c.redactor.Credentials(text), err
}

func newestSnapshots(p *parts) (found []stored, _ error) {
	all, err := snapshots.Folder(p.config.Fetch.EvidenceDir).List()
	for _, snapshot := range all {
		found = append(found, stored{id: snapshot.Hash, about: "last used", at: snapshot.Files[0].Used})
	}
	return found, err
}

var transcriptName = lazy.Regexp(`^\d{13}-[a-z_]+\.json$`)

func readTranscript(c *call, name, _ string) (string, error) {
	var doc []byte
	err := fs.ErrNotExist
	if transcriptName.MatchString(name) {
		doc, err = os.ReadFile(filepath.Join(c.config.TranscriptDir, name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", badArguments("there is no transcript %.80q: give the file name from a result's transcript_path", name)
	}
	// Another program may have written it, or the operator may have named more keys since.
	return c.redactor.Credentials(string(doc)), err
}

func newestTranscripts(p *parts) (found []stored, _ error) {
	entries, err := os.ReadDir(p.config.TranscriptDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) { // a name starts with its time
		if len(found) == resourcesListed {
			break
		}
		if info, err := entry.Info(); err == nil && transcriptName.MatchString(entry.Name()) {
			found = append(found, stored{id: entry.Name(), at: info.ModTime()})
		}
	}
	return found, err
}

func readResult(c *call, jobID, field string) (string, error) {
	id, key, _ := strings.Cut(jobID, keySeparator)
	job, err := c.store.Call(id)
	if errors.Is(err, store.ErrNoCall) {
		return "", badArguments(`there is no job %.80q in this home: call job with "action": "list"`, id)
	} else if err != nil {
		return "", err
	}
	if job.State != store.Done {
		return "", badArguments("job %s has no result: call job for its state", id)
	}
	doc, _, err := c.storedResult(job, key)
	if err != nil {
		return "", err
	}
	return textOf(doc, field)
}

func newestResults(p *parts) (found []stored, _ error) {
	calls, err := p.store.RecentCalls(resourcesListed)
	for _, job := range calls {
		if job.State == store.Done {
			found = append(found, stored{id: job.ID, about: job.Tool + ", redacted,", at: time.UnixMilli(job.EndedMS)})
		}
	}
	return found, err
}

func readTool(c *call, name, _ string) (string, error) {
	for _, tool := range registry {
		if tool.Name == name && c.service.opts.Listing.Has(name) {
			return string(jsondoc.Encode(tool.inFull())), nil
		}
	}
	return "", badArguments("there is no tool %.80q: give a name from the tool list", name)
}
