package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A pathSetting is a key of the file that holds a path.
type pathSetting struct {
	key  string
	path *string
}

func (c *Config) statePaths() []pathSetting {
	return []pathSetting{
		{"session_db", &c.SessionDB},
		{"events_log", &c.EventsLog},
		{"transcript_dir", &c.TranscriptDir},
		{"cache.dir", &c.Cache.Dir},
		{"bench.goldens_dir", &c.Bench.GoldensDir},
		{"fetch.evidence_dir", &c.Fetch.EvidenceDir},
		{"update_cache_path", &c.UpdateCachePath},
	}
}

// DotenvFile is the home's .env, which need not exist.
func (c *Config) DotenvFile() string { return filepath.Join(c.Home, dotenvName) }

// StatePaths maps each key that says where state goes to its path.
func (c *Config) StatePaths() map[string]string {
	paths := map[string]string{}
	for _, setting := range c.statePaths() {
		paths[setting.key] = *setting.path
	}
	return paths
}

// PrivatePaths lists the files and folders that no snapshot or prompt may
// include: the config file, .env, hidden tests and all state, with the targets of any that
// are links. The paths are absolute, and need not exist.
func (c *Config) PrivatePaths() []string {
	paths := []string{
		c.File, c.DotenvFile(), c.StateDir,
		c.SessionDB + "-wal", c.SessionDB + "-shm", // SQLite keeps recent rows here
	}
	for _, setting := range c.statePaths() {
		paths = append(paths, *setting.path)
	}
	for _, hidden := range c.HiddenTests {
		paths = append(paths, hidden.Paths...)
	}
	paths = append(paths, c.Receipts.privatePaths()...)
	if kubeconfig := c.Sandbox.Kubernetes.Kubeconfig; kubeconfig != "" {
		paths = append(paths, kubeconfig)
	}
	for _, path := range slices.Clone(paths) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			paths = append(paths, target)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (c *Config) resolvePaths() error {
	settings := append(c.statePaths(), c.hiddenTestPaths()...)
	for i := range c.Roots {
		settings = append(settings, pathSetting{item("roots", i), &c.Roots[i]})
	}
	for i := range c.Sandbox.LocalMounts {
		settings = append(settings, pathSetting{item("sandbox.local_mounts", i), &c.Sandbox.LocalMounts[i]})
	}
	if c.Sandbox.Kubernetes.Kubeconfig != "" {
		settings = append(settings, pathSetting{kubernetesKey + "kubeconfig", &c.Sandbox.Kubernetes.Kubeconfig})
	}
	if c.SetUp.CAFile != "" {
		settings = append(settings, pathSetting{"setup.ca_file", &c.SetUp.CAFile})
	}
	for _, setting := range settings {
		path, err := c.resolvePath(*setting.path)
		if err != nil {
			return fmt.Errorf("%s: %w", setting.key, err)
		}
		*setting.path = path
	}
	return nil
}

func (c *Config) resolvePath(path string) (string, error) {
	path = strings.TrimSpace(path)
	switch {
	case path == "":
		return "", errors.New("the path is empty; give one, or remove it")
	case strings.HasPrefix(path, "$"), strings.Contains(path, "${"):
		return "", errors.New("variables in a path are not expanded; write it in full, or start it with ~/")
	case strings.ContainsFunc(path, func(r rune) bool { return r < ' ' }):
		return "", errors.New(`the path holds a control character; write a backslash as \\`)
	}
	path, err := expandTilde(path, c.getenv)
	if err != nil {
		return "", err
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(c.Home, path), nil
}

func expandTilde(path string, getenv func(string) string) (string, error) {
	rest, found := strings.CutPrefix(path, "~")
	if !found {
		return path, nil
	}
	if rest != "" && !os.IsPathSeparator(rest[0]) {
		return "", errors.New("only ~/ is expanded, not ~user; write the path in full")
	}
	userHome := getenv("HOME")
	if userHome == "" {
		return "", errors.New("cannot expand ~ because HOME is not set; write the path in full")
	}
	return filepath.Join(userHome, rest), nil
}
