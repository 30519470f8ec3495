package docker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
)

// A message is one of those that the engine streams during a pull, a build or a load.
type message struct {
	ID, Status, Stream string
	ProgressDetail     amount
	ErrorDetail        struct{ Message string }
}

type amount struct{ Current, Total int64 }

// readMessages closes the stream, and returns the failure that it reports: the response is an HTTP 200 either way.
func readMessages(ctx context.Context, stream io.ReadCloser, each func(message)) error {
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var m message
		switch err := decoder.Decode(&m); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return errors.Join(err, context.Cause(ctx))
		case m.ErrorDetail.Message != "":
			return errors.New(m.ErrorDetail.Message)
		}
		each(m)
	}
}
