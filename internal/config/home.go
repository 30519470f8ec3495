package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
)

// Home returns the absolute path of the operator's folder: $CROSSCHECK_HOME,
// else crosscheck under the user's config folder. It need not exist.
func Home(getenv func(string) string) (string, error) {
	home := strings.TrimSpace(getenv("CROSSCHECK_HOME"))
	if home == "" {
		folder := userConfigDir(runtime.GOOS, getenv)
		if folder == "" {
			return "", errors.New("cannot find the user's config folder; set CROSSCHECK_HOME or HOME to an absolute path")
		}
		return filepath.Join(folder, "crosscheck"), nil
	}
	// MCP hosts start servers without a shell, so neither ${VAR} nor ~ is expanded for us.
	if strings.Contains(home, "${") {
		return "", fmt.Errorf("the variable in CROSSCHECK_HOME=%s was not expanded; write the path in full", home)
	}
	home, err := expandTilde(home, getenv)
	if err == nil {
		home, err = filepath.Abs(home)
	}
	if err != nil {
		return "", fmt.Errorf("resolve CROSSCHECK_HOME: %w", err)
	}
	return home, nil
}

// userConfigDir follows os.UserConfigDir, which reads only the real environment.
// A relative folder is no answer: it would lie in the untrusted project.
func userConfigDir(goos string, getenv func(string) string) string {
	var folder string
	switch {
	case goos == "darwin":
		folder = filepath.Join(getenv("HOME"), "Library", "Application Support")
	case filepath.IsAbs(getenv("XDG_CONFIG_HOME")):
		folder = getenv("XDG_CONFIG_HOME")
	default:
		folder = filepath.Join(getenv("HOME"), ".config")
	}
	if !filepath.IsAbs(folder) {
		return ""
	}
	return folder
}
