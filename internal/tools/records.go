package tools

import (
	"fmt"
	"slices"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/seal"
	"crosscheck/internal/statedir"
	"crosscheck/internal/store"
	"crosscheck/panel"
)

// keySeparator joins a call's id to its key in a job_id.
const keySeparator = "-"

// verifiedCode names the fields whose text was tested. Hiding a sample token
// in one would hand back code that was not.
var verifiedCode = []string{"patch", "applied_patch", "alternative_patch", "final_proposal", "proposal"}

// asResult hides credentials in a document for the caller.
func (p *parts) asResult(doc []byte) []byte {
	return jsondoc.Rewrite(doc, func(path jsondoc.Path, text string) string {
		if slices.Contains(verifiedCode, path.Key()) {
			return p.redactor.Keys(text)
		}
		return p.redactor.Credentials(text)
	})
}

// asRecord gives a document the full redaction, for storing.
func (p *parts) asRecord(doc []byte) []byte {
	return jsondoc.Rewrite(doc, func(_ jsondoc.Path, text string) string { return p.redactor.Record(text) })
}

// payload keeps the exact text only where the caller holds the key to it.
func (c *call) payload(doc []byte, callerHasKey bool) store.Payload {
	stored := store.Payload{Record: c.asRecord(doc)}
	if callerHasKey {
		stored.Sealed = seal.Seal(c.key, doc)
	}
	return stored
}

// storeResult fails unless all of the result is stored, so that none is returned
// which could be gone later. Its error says how to get what was paid for.
func (c *call) storeResult(doc []byte, callerHasKey bool) (err error) {
	var lacking string
	if lost := c.lost.Load(); lost != nil {
		err, lacking = *lost, c.redactor.Record((*lost).Error())
	} else if err = c.store.EndCall(c.id, store.Done, "", c.payload(doc, callerHasKey)); err != nil {
		err = c.databaseFault(err)
	} else {
		return nil
	}
	if c.store.EndCall(c.id, store.Done, lacking, c.payload(doc, true)) != nil && !c.service.opts.Serving {
		return err // this process will not be there to try again
	}
	return fmt.Errorf("%w. The work was done: once there is room, the job tool gives its result for job_id %s", err, c.jobID())
}

func (p *parts) databaseFault(err error) error {
	if err = fmt.Errorf("%s: %w", p.config.SessionDB, err); statedir.IsFull(err) {
		return statedir.ExplainFull(err)
	}
	return fmt.Errorf("%w (check the disk's free space, and run crosscheck doctor)", err)
}

func (c *call) storeAttempt(number int, attempt any) {
	doc := c.asResult(jsondoc.Encode(attempt))
	c.service.warnIf(c.parts, "store an attempt", c.store.AddAttempt(c.id, number, c.payload(doc, c.Background)))
}

func (c *call) log(kind string, fields map[string]any) {
	fields["tool"], fields["call_id"] = c.in.tool(), c.id
	if c.SessionID != "" {
		fields["session_id"] = c.SessionID
	}
	c.service.warnIf(c.parts, "write the event log", c.events.Append(kind, fields))
}

type panelRequest interface {
	LogSeats(event map[string]any)
	LogMaterial(event map[string]any)
}

// logStart returns the function that logs the end.
func (c *call) logStart() (logEnd func()) {
	fields := map[string]any{}
	if in, asksModels := c.in.(SolveInput); asksModels {
		fields["providers"] = append([]string{}, in.Providers...)
	}
	if in, isPanel := c.in.(panelRequest); isPanel {
		in.LogSeats(fields)
		in.LogMaterial(fields)
		if named, _ := fields["providers"].([]string); len(named) == 0 {
			for _, provider := range c.panel.Providers() {
				if provider.Active {
					named = append(named, provider.Name)
				}
			}
			fields["providers"] = named
		}
	}
	if in, isDebate := c.in.(interface{ Rounds(byDefault int) int }); isDebate {
		fields["max_rounds"] = in.Rounds(c.config.MaxRounds)
	}
	c.log("tool_start", fields)
	return func() {
		spent := c.budget.Report()
		fields := map[string]any{
			"provider_calls": spent.ProviderCalls, "cache_hits": spent.CacheHits, "wall_used_ms": spent.WallUsedMS,
			"tokens_used": spent.TokensUsed, "cost_usd": spent.CostUSD,
		}
		if c.roundsCompleted != nil {
			fields["rounds_completed"] = c.roundsCompleted
		}
		c.log("tool_end", fields)
	}
}

func (c *call) logAnswer(answer panel.Answer) {
	fields := map[string]any{
		"provider": answer.Provider, "model": answer.Model, "cache_hit": answer.CacheHit, "elapsed_ms": answer.ElapsedMS,
		"attempts": answer.Attempts, "request_hash": answer.RequestHash, "tokens": answer.Tokens, "cost_usd": answer.CostUSD,
	}
	if answer.ErrorKind != "" {
		fields["error_kind"] = answer.ErrorKind
	}
	c.log("provider_call", fields)
}
