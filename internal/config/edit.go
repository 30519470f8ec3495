package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// An Edit is a change to the home's two files that has not been saved yet.
type Edit struct {
	home                string
	getenv              func(string) string
	settings, variables *textFile
}

// Change lets change edit the home's files, and saves them only if they then
// load. It returns what they load as. All that change leaves alone stays byte for
// byte, and .env gets mode 600 if it is written. Processes take turns.
func Change(home string, getenv func(string) string, change func(*Edit) error) (*Config, error) {
	return edit(home, getenv, change, true)
}

// Try is [Change], but it saves nothing.
func Try(home string, getenv func(string) string, change func(*Edit) error) (*Config, error) {
	return edit(home, getenv, change, false)
}

func edit(home string, getenv func(string) string, change func(*Edit) error, save bool) (*Config, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("make the home: %w; set CROSSCHECK_HOME to a folder that you can write to", err)
	}
	lock := flock.New(home, flock.SetFlag(os.O_RDONLY))
	_ = lock.Lock() // a file system with no locks on folders still gets whole files
	defer lock.Close()

	e := &Edit{home: home, getenv: getenv}
	var err error
	if e.settings, err = openTextFile(filepath.Join(home, configName), maxConfigBytes); err != nil {
		return nil, err
	}
	if e.variables, err = openTextFile(filepath.Join(home, dotenvName), maxDotenvBytes); err != nil {
		return nil, err
	}
	defer e.settings.discard()
	defer e.variables.discard()
	if err := change(e); err != nil {
		return nil, err
	}
	edited, err := e.Loaded()
	if err != nil {
		return nil, fmt.Errorf("nothing was saved: %w", err)
	}
	if !save {
		return edited, nil
	}
	// Keys go first, so that no setting ever names a variable that is not there yet.
	if err := e.variables.commit(); err != nil {
		return nil, err
	}
	return edited, e.settings.commit()
}

// Loaded runs the loader on the files as they would be saved now.
func (e *Edit) Loaded() (*Config, error) {
	configFile, configErr := e.settings.stage()
	dotenvFile, dotenvErr := e.variables.stage()
	if err := cmp.Or(configErr, dotenvErr); err != nil {
		return nil, err
	}
	return loadFiles(e.home, configFile, dotenvFile, e.getenv)
}
