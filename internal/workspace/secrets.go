package workspace

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// LooksSecret reports whether the deny-list would keep such a file out of the
// snapshot, if the operator admitted none.
func (s *Snapshot) LooksSecret(name string, data []byte) bool {
	return (denyList{folder: s.deny.folder}).match(name, false) != "" || secretContent(name, data)
}

// Admitted returns the files that are here only because the operator let them in.
func (s *Snapshot) Admitted() (files []File) {
	for _, f := range s.Files {
		if !s.deny.admits(f.Path) {
			continue
		}
		if head, err := io.ReadAll(io.LimitReader(f.Open(), sniffBytes)); err != nil || s.LooksSecret(f.Path, head) {
			files = append(files, f)
		}
	}
	return files
}

// LinkedSecrets lists the snapshot's files to which a link with a secret's name,
// such as .env, leads on disk. Git may ignore the link.
func (s *Snapshot) LinkedSecrets() (names []string) {
	folders := s.folders()
	for up := range strings.Count(s.Prefix, "/") {
		folders[strings.Repeat("../", up+1)] = true
	}
	var targets []string
	for folder := range folders {
		folder = filepath.Join(s.Dir, folder)
		entries, _ := os.ReadDir(folder) // a commit's folder need not be on disk
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink || (denyList{folder: fold(filepath.Base(folder))}).match(entry.Name(), false) == "" {
				continue
			}
			if target, err := filepath.EvalSymlinks(filepath.Join(folder, entry.Name())); err == nil {
				targets = append(targets, target)
			}
		}
	}
	return slices.DeleteFunc(s.Paths(), func(name string) bool {
		return !slices.ContainsFunc(targets, func(target string) bool { return Holds(target, filepath.Join(s.Dir, name)) })
	})
}
