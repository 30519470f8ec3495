package kubernetes

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crosscheck/images"
	"crosscheck/sandbox/internal/box"
	"crosscheck/sandbox/internal/registry"
)

const (
	jobContainer    = "job"
	keeperContainer = "keeper"
	probeContainer  = "probe"

	// helperBytes is the memory for a shell and its few tools.
	helperBytes = 64 << 20
	// longestLife is for a pod whose owner hangs with its connection open. It is above any job's time limit.
	longestLife = 8 * 24 * time.Hour
	// terminationLog is a file of the node's that anyone could fill, so it goes where only root can look.
	terminationLog = "/root/termination-log"
	// reportUnfit has a keeper say so if a tool failed, and not if a signal ended it.
	reportUnfit = `trap 'status=$?; [ $status = 0 ] || [ $status -gt 127 ] || echo unfit' EXIT`
)

// apiVariables are set by the kubelet in every container, whatever EnableServiceLinks says.
var apiVariables = []string{
	"KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_SERVICE_PORT_HTTPS", "KUBERNETES_PORT", "KUBERNETES_PORT_443_TCP",
	"KUBERNETES_PORT_443_TCP_ADDR", "KUBERNETES_PORT_443_TCP_PORT", "KUBERNETES_PORT_443_TCP_PROTO",
}

// manifest says all that a job's pod may and may not do. It meets the restricted Pod Security Standard.
func (b *backend) manifest(spec box.Spec, image registry.Entry) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "crosscheck-" + strings.ToLower(rand.Text()[:16]), Labels: box.Labels(b.opts.Lease)},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: new(int64(1)), // with 0, the quota would forget a pod that still runs
			ActiveDeadlineSeconds:         new(int64(longestLife.Seconds())),
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			Hostname:                      "localhost",
			DNSPolicy:                     corev1.DNSNone,
			DNSConfig:                     &corev1.PodDNSConfig{Nameservers: []string{"127.0.0.1"}},
			NodeSelector:                  map[string]string{corev1.LabelOSStable: "linux"},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(box.Nobody)), RunAsGroup: new(int64(box.Nobody)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	if image.OnlyArchitecture != "" {
		pod.Spec.NodeSelector[corev1.LabelArchStable] = image.OnlyArchitecture
	}
	maps.Copy(pod.Spec.NodeSelector, b.opts.NodeSelector)
	if b.opts.RuntimeClass != "" {
		pod.Spec.RuntimeClassName = &b.opts.RuntimeClass
	}
	for _, t := range b.opts.Tolerations {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
			Key: t.Key, Operator: corev1.TolerationOperator(t.Operator), Value: t.Value, Effect: corev1.TaintEffect(t.Effect),
		})
	}
	for _, name := range b.opts.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	mounts := addVolumes(pod, spec, image.Volumes)

	supervisor := images.Supervisor()
	if spec.Guarded {
		supervisor = images.GuardedSupervisor()
	}
	job := b.container(jobContainer, image.Reference, "unset "+strings.Join(apiVariables, " ")+"\n"+supervisor)
	job.VolumeMounts, job.Resources = mounts, resources(spec.MemoryBytes, spec.MemoryBytes, min(b.opts.CPURequest, spec.CPUs), spec.CPUs)
	for _, name := range apiVariables {
		job.Env = append(job.Env, corev1.EnvVar{Name: name})
	}
	pod.Spec.Containers = []corev1.Container{job}
	if spec.Guarded {
		// containerd closes stdin as soon as either output is closed, so stderr is held open.
		keeper := b.container(keeperContainer, image.Reference, "exec 3>&2 2>&1\n"+reportUnfit+"\nset -- "+box.Scratch+"\n"+images.Keeper())
		keeper.SecurityContext.RunAsUser, keeper.VolumeMounts = new(int64(box.KeeperUID)), mounts
		// Its files count against it, and the job's request already has room for them.
		keeper.Resources = resources(helperBytes/8, helperBytes+spec.ScratchBytes-spec.TmpBytes, 0.01, spec.CPUs)
		pod.Spec.Containers = append(pod.Spec.Containers, keeper)
	}
	if !b.opts.AllowOpenNetwork {
		probe := b.container(probeContainer, b.opts.ProbeImage, images.File("pod-probe.sh"))
		probe.Resources = resources(helperBytes/8, helperBytes, 0.01, 0.5)
		pod.Spec.Containers = append(pod.Spec.Containers, probe)
	}
	return pod
}

// container runs a script, once its owner has attached.
func (b *backend) container(name, image, script string) corev1.Container {
	gate := fmt.Sprintf("cc_patience=%.0f cc_log=%s\n%s", (b.opts.StartTimeout + requestTimeout).Seconds(), terminationLog, images.File("pod-gate.sh"))
	return corev1.Container{
		Name: name, Image: image, ImagePullPolicy: corev1.PullIfNotPresent, Command: box.Command(), WorkingDir: "/",
		// The kubelet expands $(NAME), and takes $$ for $.
		Env: []corev1.EnvVar{{Name: box.SupervisorVariable, Value: strings.ReplaceAll(gate+script, "$", "$$")}},
		// With StdinOnce the script reads end-of-file when our connection drops.
		Stdin: true, StdinOnce: true,
		TerminationMessagePath: terminationLog,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func addVolumes(pod *corev1.Pod, spec box.Spec, declared []string) (mounts []corev1.VolumeMount) {
	add := func(folder string, size int64, readOnly bool) {
		if slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == folder }) {
			return
		}
		name := fmt.Sprint("scratch-", len(mounts))
		memory := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: resource.NewQuantity(size, resource.BinarySI)}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: memory}})
		mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: folder, ReadOnly: readOnly})
	}
	add(box.Scratch, spec.ScratchBytes, false)
	add(box.Tmp, spec.TmpBytes, false)
	add(box.Shm, spec.ShmBytes, false)
	// A volume that the image declares would be the node's disk, with no limit.
	for _, folder := range declared {
		add(path.Join("/", folder), 4096, true)
	}
	return mounts
}

func resources(requestBytes, limitBytes int64, requestCPUs, limitCPUs float64) corev1.ResourceRequirements {
	list := func(bytes int64, cpus float64) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceMemory: *resource.NewQuantity(bytes, resource.BinarySI),
			corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(cpus*1000), resource.DecimalSI),
		}
	}
	return corev1.ResourceRequirements{Requests: list(requestBytes, requestCPUs), Limits: list(limitBytes, limitCPUs)}
}
