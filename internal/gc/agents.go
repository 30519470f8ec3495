package gc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"crosscheck/internal/statedir"
)

// folderKind lists the folders in dir, each of which goes whole. One that was written to since busySince may be a running call's.
func folderKind(name, dir string, busySince time.Time, counted map[string]bool) (*kind, error) {
	k := &kind{name: name, remove: unlocked(statedir.RemoveAll)}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.IsDir() {
			continue
		}
		folder := statedir.File{Path: filepath.Join(dir, entry.Name()), Used: info.ModTime()}
		files, _ := statedir.Files(folder.Path) // what an agent made unreadable goes uncounted
		for _, file := range files {
			counted[file.Path] = true
		}
		folder.Bytes = statedir.Bytes(files)
		k.add(folder, folder.Used.After(busySince))
	}
	return k, nil
}
