package docker

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"

	"crosscheck/images"
	"crosscheck/sandbox/internal/box"
)

const (
	// bytesPerInode keeps a flood of empty files within the disk limit too.
	bytesPerInode = 4096
)

// setUpCapabilities are what package managers need to own files, drop to other
// users and end those users' processes.
var setUpCapabilities = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID"}

// configure says all that a job's container may and may not do.
func (b *backend) configure(spec box.Spec) (*container.Config, *container.HostConfig) {
	config := &container.Config{
		Image:       spec.Image,
		Entrypoint:  box.Command(),
		Env:         []string{box.SupervisorVariable + "=" + images.Supervisor()},
		User:        fmt.Sprintf("%d:%d", box.Nobody, box.Nobody),
		WorkingDir:  "/",
		Hostname:    "localhost", // so that a job's own host name resolves
		Labels:      box.Labels(b.opts.Lease),
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		// The supervisor ignores SIGTERM, so a grace period would only hold up the engine's restart.
		StopTimeout: new(0),
		// This skips the engine's slow network set-up, which also writes /etc/hosts.
		NetworkDisabled: spec.NoHostsFile,
		// With StdinOnce the supervisor reads end-of-file when our connection drops.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
	processes, useInit := int64(spec.Processes), false
	host := &container.HostConfig{
		NetworkMode:    "none",
		IpcMode:        container.IPCModePrivate,
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		AutoRemove:     true,
		Init:           &useInit,                          // the supervisor must be process 1
		Runtime:        b.info.Runtime,                    // the one that results name, should the engine's default change
		LogConfig:      container.LogConfig{Type: "none"}, // the default copies output to the engine's disk
		ShmSize:        spec.ShmBytes,
		Tmpfs:          map[string]string{box.Scratch: scratchOptions(spec.ScratchBytes, box.Nobody), box.Tmp: scratchOptions(spec.TmpBytes, box.Nobody)},
		Resources: container.Resources{
			Memory:     spec.MemoryBytes,
			MemorySwap: spec.MemoryBytes,
			PidsLimit:  &processes,
			Ulimits:    []*container.Ulimit{{Name: "core"}},
		},
	}
	if !slices.Contains(b.info.Unenforced, "cpu") {
		host.NanoCPUs = int64(spec.CPUs * 1e9)
	}
	if b.isGVisor {
		fitToGVisor(config, host)
	}
	for name := range strings.FieldsSeq(spec.Hosts) {
		host.ExtraHosts = append(host.ExtraHosts, name+":127.0.0.1")
	}
	// A volume that the image declares would be writable space with no limit.
	declared, _ := b.volumes.Load(spec.Image)
	volumes, _ := declared.([]string)
	volumeOptions := "ro,size=4096"
	switch {
	case spec.SetUp:
		config.User, host.ReadonlyRootfs, host.CapAdd = "0:0", false, setUpCapabilities
		host.NetworkMode = container.NetworkMode(cmp.Or(spec.Network, "none"))
		if spec.Network != "" {
			config.Hostname = "" // some networks come with their own
		}
		delete(host.Tmpfs, box.Tmp) // downloads can be larger than memory
	case spec.Guarded:
		config.Env = []string{box.SupervisorVariable + "=" + images.GuardedSupervisor()}
		host.Tmpfs[box.Scratch] = scratchOptions(spec.ScratchBytes, box.KeeperUID)
	case spec.Beside != nil:
		config.Hostname, host.NetworkMode = "", container.NetworkMode("container:"+spec.Beside.(*sandboxContainer).id)
		volumes, volumeOptions = slices.Concat(volumes, strings.Split(spec.Writable, ":")), scratchOptions(spec.TmpBytes, box.Nobody)
	}
	for _, volume := range volumes {
		if volume = path.Join("/", volume); host.Tmpfs[volume] == "" {
			host.Tmpfs[volume] = volumeOptions
		}
	}
	return config, host
}

func scratchOptions(size int64, owner int) string {
	return fmt.Sprintf("rw,exec,nosuid,nodev,mode=1777,uid=%d,gid=%d,size=%d,nr_inodes=%d", owner, box.Nobody, size, size/bytesPerInode)
}
