package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"

	"crosscheck/sandbox/internal/box"
	"crosscheck/sandbox/internal/docker"
	"crosscheck/sandbox/internal/kubernetes"
	"crosscheck/sandbox/internal/registry"
)

// A Cluster configures the kubernetes back end. A zero field takes the default in brackets.
type Cluster struct {
	Kubeconfig   string // [KUBECONFIG, ~/.kube/config, or the pod's service account]
	Context      string
	Namespace    string // [crosscheck-jobs]
	RuntimeClass string
	NodeSelector map[string]string
	Tolerations  []Toleration
	PullSecrets  []string
	// Registry is the repository that [Manager.PushImage] fills, and that pods pull from.
	Registry string
	// ProbeImage is a BusyBox, which tests each pod's network. [busybox:1.37]
	ProbeImage string
	// ProbeTargets are more addresses, as IP:PORT, that a pod must fail to reach.
	ProbeTargets []string
	// AllowOpenNetwork skips that test, and Isolation.Unenforced then holds "network".
	AllowOpenNetwork bool
	Jobs             int           // at once [16]
	CPURequest       float64       // what each job reserves [0.5]
	StartTimeout     time.Duration // for a pod to get room, a node and its images [5 minutes]
}

// A Toleration lets pods onto tainted nodes, as in a pod's manifest.
type Toleration struct{ Key, Operator, Value, Effect string }

func openCluster(ctx context.Context, opts Options) (box.Backend, error) {
	c := opts.Cluster
	if opts.Runtime != "" && c.RuntimeClass == "" {
		return nil, fmt.Errorf("sandbox.runtime is %q, which only a Docker engine reads: name the cluster's class for it in sandbox.kubernetes.runtime_class", opts.Runtime)
	}
	settings := kubernetes.Options{
		Kubeconfig: c.Kubeconfig, Context: c.Context, Namespace: cmp.Or(c.Namespace, "crosscheck-jobs"),
		Runtime: opts.Runtime, RuntimeClass: c.RuntimeClass, NodeSelector: c.NodeSelector, PullSecrets: c.PullSecrets,
		ProbeImage: cmp.Or(c.ProbeImage, "busybox:1.37"), ProbeTargets: c.ProbeTargets, AllowOpenNetwork: c.AllowOpenNetwork,
		Jobs: cmp.Or(c.Jobs, 16), CPURequest: cmp.Or(c.CPURequest, 0.5), StartTimeout: cmp.Or(c.StartTimeout, 5*time.Minute),
		Images: newCatalog(opts), Getenv: opts.Getenv, Lease: opts.Lease,
	}
	for _, t := range c.Tolerations {
		settings.Tolerations = append(settings.Tolerations, kubernetes.Toleration(t))
	}
	return kubernetes.Open(ctx, settings)
}

func newCatalog(opts Options) *registry.Catalog {
	return &registry.Catalog{
		Repository: opts.Cluster.Registry, CheckPull: opts.CheckPull,
		Architecture: cmp.Or(opts.Cluster.NodeSelector["kubernetes.io/arch"], "amd64"),
		Login: func(host string) (authn.AuthConfig, error) {
			saved, err := docker.Login(opts.Getenv, host)
			return authn.AuthConfig{Username: saved.Username, Password: saved.Password, IdentityToken: saved.IdentityToken, RegistryToken: saved.RegistryToken}, err
		},
	}
}

// PushImage copies one of the engine's images to Cluster.Registry, where the
// kubernetes back end then finds it by the same name and id.
func (m *Manager) PushImage(ctx context.Context, name string, progress func(string)) error {
	repository := m.opts.Cluster.Registry
	if repository == "" {
		return errors.New("there is nowhere to push: set sandbox.kubernetes.registry to a repository that the cluster can pull from")
	}
	return m.withImages(ctx, func(ctx context.Context, e *engine, store box.ImageStore) error {
		image, err := e.Resolve(ctx, name, progress)
		if err != nil {
			return err
		}
		progress("pushing " + name + " to " + repository)
		if err := newCatalog(m.opts).Push(ctx, store, name, image.ID); err != nil {
			return fmt.Errorf("push %s to %s: %w (check the network and `docker login`)", name, repository, err)
		}
		return nil
	})
}
