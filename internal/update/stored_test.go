package update

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crosscheck/internal/rig"
)

func TestAStoredCheckOpens(t *testing.T) {
	rig.EachRelease(t, func(t *testing.T, dir string) {
		path := filepath.Join(dir, "home/.crosscheck/last_update_check.json")
		var stored finding
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &stored) != nil {
			t.Fatal(string(data), err)
		}
		w := Watch(Install{Binary: stored.Binary, Checkout: dir}, path, true) // an absent binary's stamp is its name
		defer w.Close()
		w.now, w.serving = func() time.Time { return time.UnixMilli(stored.CheckedAtMS) }, true
		if got := w.Notice(); got == nil || got.BehindCount != 1 || got.RemoteURL != "/srv/fixture/remote" {
			t.Errorf("got %+v", got)
		}
	})
}
