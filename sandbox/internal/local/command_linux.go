package local

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"crosscheck/images"
	"crosscheck/sandbox/internal/box"
)

const (
	// Under root each box takes a uid from a range that neither Debian nor
	// systemd hands out, since the process limit counts by uid.
	firstSpareUID, spareUIDs = 60706, 477
	// keeperUID, the last of that range, owns what a job must not change.
	keeperUID = firstSpareUID + spareUIDs
)

func chooseUID() int {
	if isRoot() {
		return firstSpareUID + rand.IntN(spareUIDs)
	}
	return box.Nobody
}

// command builds the bubblewrap call. The caller closes its ExtraFiles. The
// guard may be nil.
func (b *backend) command(spec box.Spec, uid int, guard *guard, info *os.File) (*exec.Cmd, error) {
	cmd := exec.Command(b.bwrap)
	cmd.Env, cmd.Dir = []string{}, "/"
	// Its own group: an interrupt from the terminal is ours to handle.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	add := func(args ...string) { cmd.Args = append(cmd.Args, args...) }
	pass := func(file *os.File) string {
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
		return strconv.Itoa(2 + len(cmd.ExtraFiles))
	}
	var failure error
	passData := func(data string) string {
		r, w, err := os.Pipe()
		if err == nil {
			_, err = w.WriteString(data) // far less than a pipe holds
			w.Close()
		}
		if err != nil {
			failure = err
		}
		return pass(r)
	}
	id := strconv.Itoa(uid)
	tmpfs := func(path string, size int64) {
		if b.sizedTmpfs {
			add("--size", strconv.FormatInt(size, 10))
		}
		add("--perms", "1777", "--tmpfs", path)
	}

	if guard != nil {
		pass(guard.archive) // first, to be descriptor 3
	}
	byMounts := guard != nil && !isRoot()
	if byMounts {
		// Bubblewrap binds only what exists outside, so an outer one holds the scratch folder.
		add("--unshare-user", "--uid", id, "--gid", id, "--dev-bind", "/", "/")
		tmpfs(outerScratch, spec.ScratchBytes)
		add("--")
		add(keeperThen(outerScratch)...)
		add(b.bwrap)
	}

	add("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--as-pid-1", "--new-session", "--hostname", "localhost", "--cap-drop", "ALL",
		"--info-fd", pass(info), "--seccomp", passData(string(b.filter)))
	if isRoot() {
		// In a user namespace the job would still be root to the host's files.
		add("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETPCAP")
	} else {
		add("--unshare-user", "--uid", id, "--gid", id)
	}

	add("--proc", "/proc", "--dev", "/dev")
	tmpfs(box.Tmp, spec.TmpBytes)
	tmpfs(box.Shm, spec.ShmBytes)
	add(b.view.args...)
	if byMounts {
		add(guard.mounts...)
	} else {
		tmpfs(box.Scratch, spec.ScratchBytes)
	}
	for path, content := range map[string]string{
		"/etc/hosts":         "127.0.0.1 localhost\n::1 localhost\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
		"/etc/passwd":        fmt.Sprintf("root:x:0:0::/:/bin/sh\nnobody:x:%d:%d::%s/home:/bin/sh\n", uid, uid, box.Scratch),
		"/etc/group":         fmt.Sprintf("root:x:0:\nnogroup:x:%d:\n", uid),
	} {
		add("--perms", "0644", "--file", passData(content), path)
	}
	add("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/")

	for name, value := range b.view.env {
		add("--setenv", name, value)
	}
	add("--setenv", box.SupervisorVariable, images.Supervisor(), "--")
	if isRoot() {
		become := func(uid int) []string {
			return []string{b.setpriv, "--reuid", strconv.Itoa(uid), "--regid", id, "--clear-groups", "--inh-caps=-all", "--bounding-set=-all", "--"}
		}
		if guard != nil {
			add(keeperThen(box.Scratch, become(keeperUID)...)...)
		}
		add(become(uid)...)
	}
	add(b.prlimit, "--core=0")
	if b.limitsProcesses {
		add("--nproc=" + strconv.Itoa(spec.Processes))
	}
	add("--")
	add(box.Command()...)
	return cmd, failure
}
