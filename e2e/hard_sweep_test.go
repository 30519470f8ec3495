package e2e

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosscheck/internal/lease"
	"crosscheck/internal/rig"
	"crosscheck/sandbox"
)

// strandContainer creates one that never starts, as a dead process of the home would have.
func strandContainer(u *user, group string) (id string) {
	return strings.TrimSpace(rig.Docker(u.t, nil, "create", "--network", "none", "--label", "crosscheck.managed=1",
		"--label", "crosscheck.group="+group, "--label", "crosscheck.owner=dead", rig.Busybox, "true"))
}

func joinHome(u *user) *lease.Lease {
	member, err := lease.Acquire(filepath.Join(u.home, ".crosscheck", "leases"))
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _ = member.Release() })
	return member
}

// The engine may finish creating a dead server's container after the next one's first sweep.
func TestHardServerRemovesAContainerThatCameLate(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	group, isSwept := joinHome(u).Group(), func() bool { return len(u.containers()) == 0 }
	strandContainer(u, group)
	u.serve()
	rig.Eventually(t, time.Minute, "the first sweep", isSwept)
	strandContainer(u, group)
	rig.Eventually(t, callTimeout, "a later sweep", isSwept)
}

// The soak meets this by itself, but only a few times in a thousand on a busy machine.
func TestHardRemovalThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	socket, isLocal := strings.CutPrefix(rig.DockerHost(t), "unix://")
	if !isLocal {
		t.Skip("it relays to the engine's socket")
	}
	member := joinHome(u)
	id := strandContainer(u, member.Group())
	engine := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "engine"})
	engine.FlushInterval = -1
	engine.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }}
	var failed atomic.Bool
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, id) && !failed.Swap(true) {
			http.Error(w, "unable to remove filesystem: directory not empty", http.StatusInternalServerError)
			return
		}
		engine.ServeHTTP(w, r)
	}))
	defer relay.Close()

	env := map[string]string{"DOCKER_HOST": "tcp://" + relay.Listener.Addr().String(), "HOME": u.home}
	manager := sandbox.New(sandbox.Options{Backend: "docker", Lease: member, Getenv: func(name string) string { return env[name] }})
	defer manager.Close()
	if err := manager.Sweep(t.Context()); err != nil || !failed.Load() || len(u.containers()) > 0 {
		t.Errorf("a removal failed: %v; the sweep gave %v, and left %v", failed.Load(), err, u.containers())
	}
}
