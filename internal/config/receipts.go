package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	receiptKeyVariable     = "CROSSCHECK_RECEIPT_KEY"
	receiptKeyFileVariable = "CROSSCHECK_RECEIPT_KEY_FILE"
	receiptKeysName        = "receipt-keys"
)

// Receipts governs the signed record of each verdict.
type Receipts struct {
	KeyFile    string `json:"key_file" jsonschema:"The [key that signs receipts](receipts.md#keys). By default, one that crosscheck makes in the home."`
	MaxInputMB int    `json:"max_input_mb" jsonschema:"The largest tree that is stored for reruns, up to 4096. With 0, no source, patch or output is stored."`

	// KeyDir holds the home's own keys.
	KeyDir string `json:"-"`
	// keyFileFromEnv wins over KeyFile.
	keyFileFromEnv string
}

// ReceiptKey returns the signing key that the operator gave, as text or as a
// file, and the setting that gave it. All are empty if there is none.
func (c *Config) ReceiptKey() (text, file, from string) {
	switch text = strings.TrimSpace(c.Getenv(receiptKeyVariable)); {
	case text != "":
		return text, "", receiptKeyVariable
	case c.Receipts.keyFileFromEnv != "":
		return "", c.Receipts.keyFileFromEnv, receiptKeyFileVariable
	case c.Receipts.KeyFile != "":
		return "", c.Receipts.KeyFile, "receipts.key_file"
	}
	return "", "", ""
}

// privatePaths covers the key files that are overridden too.
func (r Receipts) privatePaths() []string {
	return slices.DeleteFunc([]string{r.KeyDir, r.KeyFile, r.keyFileFromEnv}, func(path string) bool { return path == "" })
}

func (c *Config) resolveReceipts() (err error) {
	r := &c.Receipts
	r.KeyDir = filepath.Join(c.Home, receiptKeysName)
	if r.KeyFile, err = keyFile("receipts.key_file", r.KeyFile, c.resolvePath); err != nil {
		return err
	}
	resolve := c.resolvePath
	if c.getenv(receiptKeyFileVariable) != "" {
		resolve = c.fromWorkingFolder // as in a shell; in .env, paths start at the home
	}
	if r.keyFileFromEnv, err = keyFile(receiptKeyFileVariable, c.Getenv(receiptKeyFileVariable), resolve); err != nil {
		return err
	}
	sent := c.SetUp.TokenVariables()
	for _, endpoint := range c.Endpoints {
		if endpoint.KeyEnv != nil {
			sent = append(sent, *endpoint.KeyEnv)
		}
	}
	if slices.Contains(sent, receiptKeyVariable) {
		return fmt.Errorf("%s signs receipts, and may go to no set-up or provider; name another variable", receiptKeyVariable)
	}
	return inRange("receipts.max_input_mb", r.MaxInputMB, 0, 4096)
}

func keyFile(setting, path string, resolve func(string) (string, error)) (string, error) {
	if path = strings.TrimSpace(path); path == "" {
		return "", nil
	}
	if strings.Contains(path, "-----BEGIN") {
		return "", fmt.Errorf("%s: this is a key, and not a file's name; put it in %s", setting, receiptKeyVariable)
	}
	path, err := resolve(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", setting, err)
	}
	return path, nil
}

func (c *Config) fromWorkingFolder(path string) (string, error) {
	path, err := expandTilde(path, c.getenv)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
