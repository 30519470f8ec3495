package workspace

import "io/fs"

// Marks tell the snapshot's files apart by mode and content, for [Differing]. They are by path.
func (s *Snapshot) Marks() (map[string]string, error) {
	all := make(map[string]string, len(s.Files))
	for i, file := range s.Files {
		sum, err := s.Sum(i)
		if err != nil {
			return nil, err
		}
		all[file.Path] = Mark(file.Mode, sum)
	}
	return all, nil
}

// Mark is that of a file with this SHA-256. Agents' sessions store it.
func Mark(mode fs.FileMode, sum string) string { return mode.String() + sum }
