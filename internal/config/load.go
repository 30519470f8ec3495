package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crosscheck/internal/redact"
	"crosscheck/internal/strictjson"
)

const maxConfigBytes = 1 << 20

// A document is the file as written. Its own fields hide those of Config
// where an absent number must be told from a zero.
type document struct {
	Config
	RateLimits map[string]writtenRateLimit `json:"rate_limits"`
	Prices     map[string]writtenPrice     `json:"prices"`
	// RetiredSessionDir is in early configs of crosscheck-agent, and has no effect.
	RetiredSessionDir string `json:"session_dir"`
}

// Load reads the config file and .env in home. Either file, or home itself,
// may be absent. getenv reads the process environment.
func Load(home string, getenv func(string) string) (*Config, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, fmt.Errorf("locate the home: %w; set CROSSCHECK_HOME to an absolute path", err)
	}
	return loadFiles(home, filepath.Join(home, configName), filepath.Join(home, dotenvName), getenv)
}

// Salvage is [Load] for a home that may be broken. The defaults stand in for a
// file that does not load, and that file's error is among the faults.
func Salvage(home string, getenv func(string) string) (c *Config, faults []error) {
	configFile, dotenvFile := filepath.Join(home, configName), filepath.Join(home, dotenvName)
	if _, err := readDotenv(dotenvFile, getenv); err != nil {
		faults = append(faults, fmt.Errorf("%s: %w", dotenvFile, err))
		dotenvFile = os.DevNull
	}
	c, err := loadFiles(home, configFile, dotenvFile, getenv)
	if err != nil {
		faults = append(faults, err)
		c, _ = loadFiles(home, os.DevNull, dotenvFile, getenv) // nil if a variable is at fault
	}
	return c, faults
}

// loadFiles reads the two files as if they were the home's own.
func loadFiles(home, configFile, dotenvFile string, getenv func(string) string) (_ *Config, err error) {
	doc := document{Config: defaults()}
	c := &doc.Config
	c.Home, c.File, c.StateDir, c.getenv = home, configFile, StateDirOf(home), getenv
	if c.dotenv, err = readDotenv(dotenvFile, getenv); err != nil {
		return nil, fmt.Errorf("%s: %w", c.DotenvFile(), err)
	}
	err = doc.read()
	if c.File = filepath.Join(home, configName); err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, c.withoutCredentials(err))
	}
	return c, nil
}

func (d *document) read() error {
	text, err := readText(d.File, maxConfigBytes)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) != "" {
		if err := refuseNewerVersion([]byte(text)); err != nil {
			return err
		}
		if err := strictjson.DecodeCommented([]byte(text), d); err != nil {
			return err
		}
	}
	// Agents and endpoints come first, since they add the names that later steps accept.
	for _, step := range []func() error{
		d.resolveAgent, d.resolveEndpoints, d.resolveProviders, d.resolveProfiles, d.checkModels, d.resolveRateLimits, d.resolvePrices,
		d.checkRanges, d.resolveSandbox, d.resolveSetUp, d.checkAnalysis, d.checkURLAllowlist, d.checkPatterns, d.checkCallers, d.resolvePaths, d.resolveReceipts,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// refuseNewerVersion runs before the strict decoder, which would blame a newer
// file's new keys.
func refuseNewerVersion(data []byte) error {
	var head struct {
		Version float64 `json:"version"`
	}
	if json.Unmarshal(data, &head) == nil && head.Version >= currentVersion+1 {
		return fmt.Errorf("version: %v is newer than this program reads; upgrade crosscheck, or write the file for version %d",
			head.Version, currentVersion)
	}
	return nil
}

// withoutCredentials covers for a key pasted where errors quote a name.
func (c *Config) withoutCredentials(cause error) error {
	redactor, err := redact.New(redact.Options{Secrets: c.Secrets()})
	if err != nil {
		return err
	}
	if clean := redactor.Credentials(cause.Error()); clean != cause.Error() {
		return errors.New(clean)
	}
	return cause
}

// StateDirOf is a home's state folder, which no setting moves.
func StateDirOf(home string) string { return filepath.Join(home, stateName) }
