package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// writeOutput leaves a whole file or none, and replaces a link without following it.
func writeOutput(name string, write func(*os.File) error) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return badInput("%s is not a regular file: name one", name)
	}
	err := os.MkdirAll(filepath.Dir(name), 0o777)
	var temp *os.File
	if err == nil {
		temp, err = os.OpenFile(filepath.Join(filepath.Dir(name), ".crosscheck-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		return badInput("write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(temp.Name())
	if err := cmp.Or(write(temp), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}

func writeOutputBytes(name string, content []byte) error {
	return writeOutput(name, func(to *os.File) error {
		_, err := to.Write(content)
		return err
	})
}
