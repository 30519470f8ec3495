package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/distribution/reference"

	"crosscheck/internal/lazy"
)

const kubernetesKey = "sandbox.kubernetes."

var namespaceName = lazy.Regexp(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// Kubernetes says which cluster runs the jobs of that back end, and where in it.
type Kubernetes struct {
	Kubeconfig       string            `json:"kubeconfig" jsonschema:"The file with the cluster's address and credentials. By default, KUBECONFIG, else ~/.kube/config, else the pod's service account."`
	Context          string            `json:"context" jsonschema:"One of that file's contexts. By default, its current one."`
	Namespace        string            `json:"namespace" jsonschema:"Where pods run."`
	RuntimeClass     string            `json:"runtime_class" jsonschema:"The pods' RuntimeClass, such as gvisor."`
	NodeSelector     map[string]string `json:"node_selector" jsonschema:"Node labels, as in a pod's manifest."`
	Tolerations      []Toleration      `json:"tolerations" jsonschema:"Tolerations, as in a pod's manifest."`
	PullSecrets      []string          `json:"pull_secrets" jsonschema:"The names of image pull secrets in that namespace."`
	Registry         string            `json:"registry" jsonschema:"The repository for [pushed images](kubernetes.md#images), with its host."`
	ProbeImage       string            `json:"probe_image" jsonschema:"A BusyBox image for the [network test](kubernetes.md#the-network-test). A pushed copy is preferred."`
	ProbeTargets     []string          `json:"probe_targets" jsonschema:"More addresses, as IP:PORT, that a pod must be unable to reach."`
	AllowOpenNetwork bool              `json:"allow_open_network" jsonschema:"Skip the network test."`
	Jobs             int               `json:"jobs" jsonschema:"How many jobs each crosscheck process runs at once."`
	CPURequest       float64           `json:"cpu_request" jsonschema:"The cores that a job reserves. Its limit is sandbox.cpus."`
	StartTimeoutS    float64           `json:"start_timeout_s" jsonschema:"How long a pod may take to get quota, a node and its images."`
}

// A Toleration is as in a pod's manifest.
type Toleration struct {
	Key      string `json:"key"`
	Operator string `json:"operator"`
	Value    string `json:"value"`
	Effect   string `json:"effect"`
}

func (k *Kubernetes) check() error {
	if !namespaceName.MatchString(k.Namespace) {
		return fmt.Errorf("%snamespace: %s is no namespace; use lower-case letters, digits and -", kubernetesKey, quote(k.Namespace))
	}
	if k.Registry != "" {
		// A name with no host would send private code to a public registry.
		if named, err := reference.ParseNamed(k.Registry); err != nil || !reference.IsNameOnly(named) {
			return fmt.Errorf("%sregistry: write a repository with its host and no scheme or tag, such as registry.example/team/crosscheck", kubernetesKey)
		}
	}
	for i, target := range k.ProbeTargets {
		if parsed, err := netip.ParseAddrPort(target); err != nil || parsed.Addr().IsLoopback() || parsed.Addr().Zone() != "" || parsed.Port() == 0 {
			return fmt.Errorf("%s: %s is no address outside a pod; write IP:PORT, since pods look up no names", item(kubernetesKey+"probe_targets", i), quote(target))
		}
	}
	for i, t := range k.Tolerations {
		key := item(kubernetesKey+"tolerations", i)
		if choices := []string{"Equal", "Exists"}; t.Operator != "" && !slices.Contains(choices, t.Operator) {
			return notOneOf(key+".operator", t.Operator, choices)
		}
		if choices := []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}; t.Effect != "" && !slices.Contains(choices, t.Effect) {
			return notOneOf(key+".effect", t.Effect, choices)
		}
	}
	return cmp.Or(
		checkImageName(kubernetesKey+"probe_image", k.ProbeImage),
		inRange(kubernetesKey+"jobs", k.Jobs, 1, 10_000),
		inRange(kubernetesKey+"cpu_request", k.CPURequest, 0.01, 1024),
		inRange(kubernetesKey+"start_timeout_s", k.StartTimeoutS, 1, 3600),
	)
}
