package bench

import (
	"fmt"
	"sync"
	"time"

	"crosscheck/internal/phrase"
)

const (
	progressTick = 200 * time.Millisecond
	// Each message is a write to the database, and a line in a CI log.
	messageEvery = 5 * time.Second
	// A kill loses nothing that was written. This bounds what a power cut can.
	syncEvery = time.Second
)

// Progress is how far a run has come.
type Progress struct {
	Done, Total, Errored int
	// Left is 0 until it can be told.
	Left time.Duration
	// CostUSD is only a part of the cost if CostUnknown is set.
	CostUSD     float64
	CostUnknown bool
}

// Outlook is the time left, and the cost so far.
func (p Progress) Outlook() string {
	text := dollars(&p.CostUSD) + " so far"
	if p.CostUnknown && p.CostUSD == 0 {
		text = "cost unknown"
	} else if p.CostUnknown {
		text = "over " + text
	}
	if p.Left > 0 {
		text = fmt.Sprintf("%s left, %s", max(p.Left.Round(time.Second), time.Second), text)
	}
	if p.Errored > 0 {
		text += fmt.Sprintf(", %d errored", p.Errored)
	}
	return text
}

func (e *execution) progressAfter(elapsed time.Duration) Progress {
	done, spent := int(e.done.Load()), e.Budget.Report()
	p := Progress{
		Done: e.doneBefore + done, Total: len(e.tasks) * len(e.contestants) * e.header.Samples, Errored: int(e.lost.Load()),
		CostUSD: e.journal.carriedUSD + spent.KnownCostUSD, CostUnknown: spent.CostUSD == nil,
	}
	if spent.CostUSD != nil {
		p.CostUSD += *spent.CostUSD
	}
	if done > 0 {
		p.Left = elapsed / time.Duration(done) * time.Duration(p.Total-p.Done)
	}
	return p
}

// reportProgress goes by the clock, so that its cost does not grow with the answers.
func (e *execution) reportProgress() (stop func()) {
	start, stopped := time.Now(), make(chan struct{})
	report := func(asMessage bool) {
		p := e.progressAfter(time.Since(start))
		if asMessage {
			e.Progress(fmt.Sprintf("%d of %s, %s", p.Done, phrase.Count(p.Total, "answer"), p.Outlook()))
		}
		if e.OnProgress != nil {
			e.OnProgress(p)
		}
	}
	report(false)
	report(true)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for bar, message, flush := time.Tick(progressTick), time.Tick(messageEvery), time.Tick(syncEvery); ; {
			select {
			case <-stopped:
				report(false)
				return
			case <-bar:
				report(false)
			case <-message:
				report(true)
			case <-flush:
				_ = e.journal.file.Sync() // a full disk shows in the next write
			}
		}
	})
	return func() {
		close(stopped)
		reporter.Wait()
	}
}
