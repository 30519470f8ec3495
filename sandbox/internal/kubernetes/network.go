package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// policyPatience is how long a cluster may take to apply its policy to a new pod.
	policyPatience = 10 * time.Second
	// probeInterval is how often a pod is tested again, while it waits and while its job runs.
	probeInterval = 5 * time.Second
)

// findTargets lists addresses that are known to be up: the API as we have just
// reached it, the API as it names itself, and the operator's.
func (b *backend) findTargets(ctx context.Context) ([]string, error) {
	var versions metav1.APIVersions
	answer, err := b.api.Get().AbsPath("/api").SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(answer, &versions)
	}
	if err != nil {
		return nil, err
	}
	addresses := []string{b.api.Get().URL().Host}
	for _, server := range versions.ServerAddressByClientCIDRs {
		addresses = append(addresses, server.ServerAddress)
	}
	targets := slices.Clone(b.opts.ProbeTargets)
	for _, address := range addresses {
		parts := url.URL{Host: address}
		port := cmp.Or(parts.Port(), "443")
		// A pod has no name server. A name that only the cluster knows leaves the other targets.
		found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", parts.Hostname())
		for _, ip := range found {
			if ip = ip.Unmap(); !ip.IsLoopback() && !ip.IsUnspecified() {
				targets = append(targets, net.JoinHostPort(ip.String(), port))
			}
		}
	}
	for i := range targets {
		targets[i] = strings.NewReplacer("[", "", "]", "").Replace(targets[i]) // as nc takes them
	}
	slices.Sort(targets)
	return slices.Compact(targets), nil
}

// sealNetwork returns once the pod reaches no target, and ends the pod if it ever does again.
func (p *pod) sealNetwork(ctx context.Context) error {
	probe, err := p.attach(ctx, probeContainer, nil, nil)
	if err != nil {
		return err
	}
	for start := time.Now(); ; time.Sleep(knockInterval) {
		reached, err := p.probe(ctx, probe)
		switch {
		case err != nil:
			return err
		case reached == "":
			go p.keepProbing(probe)
			return nil
		case time.Since(start) > policyPatience:
			return openNetwork(reached)
		}
	}
}

func (p *pod) keepProbing(probe *attachment) {
	for {
		select {
		case <-time.After(probeInterval):
		case <-p.lifetime.Done():
			return
		}
		reached, err := p.probe(p.lifetime, probe)
		if reached != "" {
			err = openNetwork(reached)
		}
		if err != nil {
			p.end(err)
		}
	}
}

func (p *pod) probe(ctx context.Context, probe *attachment) (reached string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, _ = io.WriteString(probe, strings.Join(p.backend.targets, " ")+"\n") // a broken stream shows in next
	line, err := probe.next(ctx)
	if err != nil {
		return "", fmt.Errorf("test the pod's network: %w", err)
	}
	if !strings.HasPrefix(line, "tried ") || !strings.HasSuffix(line, ".") || strings.Contains(line, "?") {
		return "", fmt.Errorf("test the pod's network: the probe said %.200q (sandbox.kubernetes.probe_image must be a BusyBox)", line)
	}
	return strings.TrimSpace(line[len("tried ") : len(line)-1]), nil
}

func openNetwork(reached string) error {
	return fmt.Errorf("the pod's network is open: it reached %s (apply the deny-all policy in deploy/kubernetes, with a network plugin that enforces it; "+
		"sandbox.kubernetes.allow_open_network accepts the risk)", reached)
}
