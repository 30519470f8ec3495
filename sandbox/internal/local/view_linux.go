package local

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemFiles are globs for what programs need to run. Neither /etc nor /usr
// is shown whole: both have folders where people keep credentials.
var systemFiles = []string{
	"/usr/bin", "/usr/sbin", "/usr/lib*", "/usr/include", "/usr/share", "/usr/*-linux-*",
	"/usr/local/bin", "/usr/local/sbin", "/usr/local/lib*", "/usr/local/include", "/usr/local/share",
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
	"/etc/alternatives", "/etc/ld.so.*", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust",
	"/etc/crypto-policies", "/etc/os-release", "/etc/protocols", "/etc/services", "/etc/mime.types",
	"/etc/java*", "/etc/python3*", "/etc/perl",
}

// credentialFiles are settings that package managers keep among their own files.
var credentialFiles = []string{"lib/node_modules/npm/npmrc", "share/nodejs/npm/npmrc"}

// A view is what a box sees of the host.
type view struct {
	// args are bubblewrap's mounts.
	args []string
	env  map[string]string
	// shown are the host paths bound so far.
	shown []string
	// made are the folders created to hold them.
	made map[string]bool
}

func newView(ctx context.Context, opts Options) (view, error) {
	v := view{env: map[string]string{}, made: map[string]bool{"/": true, "/tmp": true}}
	for _, pattern := range systemFiles {
		matches, _ := filepath.Glob(pattern)
		for _, path := range matches {
			v.show(path)
		}
	}
	var searchPath []string
	for _, path := range opts.Mounts {
		if _, err := os.Stat(path); err != nil {
			return view{}, fmt.Errorf("sandbox.local_mounts: %w (create it, or take it off the list)", err)
		}
		v.show(path)
		searchPath = append(searchPath, filepath.Join(path, "bin"), path)
	}
	for _, found := range findToolchains(ctx, opts.Getenv) {
		for _, path := range found.folders {
			v.show(path)
		}
		if !slices.Contains(filepath.SplitList(systemPath), found.bin) {
			searchPath = append(searchPath, found.bin)
		}
		maps.Copy(v.env, found.env)
	}
	v.env["PATH"] = strings.Join(append(searchPath, systemPath), ":")

	hidden := slices.Clone(opts.Hidden)
	for _, path := range v.shown {
		for _, name := range credentialFiles {
			hidden = append(hidden, filepath.Join(filepath.Dir(path), name))
		}
	}
	v.hide(hidden)
	return v, nil
}

func (v *view) show(path string) {
	if _, err := os.Stat(path); err != nil || v.shows(path) {
		return
	}
	v.makeParents(path)
	v.args = append(v.args, "--ro-bind", path, path)
	v.shown = append(v.shown, path)
}

func (v *view) shows(path string) bool {
	return slices.ContainsFunc(v.shown, func(dir string) bool { return holds(dir, path) })
}

// makeParents opens the way to a mount: bubblewrap would create it private to root.
func (v *view) makeParents(path string) {
	if dir := filepath.Dir(path); !v.made[dir] {
		v.made[dir] = true
		v.makeParents(dir)
		v.args = append(v.args, "--perms", "0755", "--dir", dir)
	}
}

// hide covers each path wherever a mount would show it, under any name.
func (v *view) hide(paths []string) {
	var covered []string
	slices.Sort(paths) // a folder comes before what it holds
	for _, path := range slices.Compact(paths) {
		real, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		for _, mount := range v.shown {
			source, err := filepath.EvalSymlinks(mount)
			if err != nil || !holds(source, real) {
				continue
			}
			inside := filepath.Join(mount, strings.TrimPrefix(real, source))
			if slices.ContainsFunc(covered, func(dir string) bool { return holds(dir, inside) }) {
				continue
			}
			covered = append(covered, inside)
			if info, err := os.Stat(real); err == nil && info.IsDir() {
				v.args = append(v.args, "--tmpfs", inside, "--remount-ro", inside)
			} else {
				v.args = append(v.args, "--dev-bind", os.DevNull, inside)
			}
		}
	}
}

func holds(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }
