package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"

	"crosscheck/internal/patch"
	"crosscheck/internal/workspace"
)

// scanBytes is how much of a file is searched for the operator's keys at a time.
const scanBytes = 1 << 20

// lay writes a snapshot into dir, with over laid on it, in which nil removes a file.
// left is what it keeps back: secrets that only the sandbox may have, and links that lead out.
func (l *Launcher) lay(ctx context.Context, dir string, s *workspace.Snapshot, over map[string]*patch.File) (laid marks, left []string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	left = secretsIn(s)
	files := slices.DeleteFunc(slices.Clone(s.Files), func(f workspace.File) bool { _, replaced := over[f.Path]; return replaced })
	for name, f := range over {
		if f != nil {
			files = append(files, workspace.File{Path: name, Mode: f.Mode, Content: io.NewSectionReader(bytes.NewReader(f.Data), 0, int64(len(f.Data)))})
		}
	}

	laid = marks{}
	links := map[string]string{}
	for _, file := range files {
		content, sum := io.Reader(file.Open()), sha256.New()
		data, secret, err := l.scan(file.Open())
		if int64(len(data)) == file.Content.Size() {
			content = bytes.NewReader(data)
		}
		switch err = errors.Join(err, ctx.Err()); {
		case err != nil:
		case slices.Contains(left, file.Path):
		case secret:
			left = append(left, file.Path)
		case file.Mode == fs.ModeSymlink:
			links[file.Path] = string(data)
		default:
			err = writeFile(root, file, io.TeeReader(content, sum))
			laid[file.Path] = workspace.Mark(file.Mode, fmt.Sprintf("%x", sum.Sum(nil)))
		}
		if err != nil {
			return nil, nil, fmt.Errorf("copy the project to %s: %w", dir, err)
		}
	}
	return laid, append(left, layLinks(root, links, laid)...), nil
}

// secretsIn lists the files that the sandbox may have, and no agent.
func secretsIn(s *workspace.Snapshot) []string {
	names := s.LinkedSecrets()
	for _, file := range s.Admitted() {
		names = append(names, file.Path)
	}
	return names
}

// scan looks for the operator's keys in pieces that overlap. It returns the last piece, which is all of a small file.
func (l *Launcher) scan(content *io.SectionReader) (piece []byte, secret bool, err error) {
	size := int64(scanBytes)
	for _, key := range l.Secrets {
		size = max(size, int64(scanBytes+len(key)))
	}
	buffer := make([]byte, min(size, content.Size()))
	for at := int64(0); ; at += scanBytes {
		piece = buffer[:min(size, content.Size()-at)]
		_, err = io.ReadFull(io.NewSectionReader(content, at, size), piece)
		if secret = l.holdsSecret(piece); secret || err != nil || at+size >= content.Size() {
			return piece, secret, err
		}
	}
}

func (l *Launcher) holdsSecret(data []byte) bool {
	// The redactor knows a key from a stand-in such as "ollama", and is slower.
	return slices.ContainsFunc(l.Secrets, func(secret string) bool {
		return bytes.Contains(data, []byte(secret)) && l.Redactor.Keys(secret) != secret
	})
}

func writeFile(root *os.Root, file workspace.File, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(file.Path), 0o700); err != nil {
		return err
	}
	out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, file.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}

// layLinks comes last, so that nothing is written through one, and judges them
// once all are there, since one can lead out by way of another.
func layLinks(root *os.Root, links map[string]string, laid marks) (left []string) {
	names := slices.Sorted(maps.Keys(links))
	for _, name := range names {
		_ = root.MkdirAll(path.Dir(name), 0o700) // the link then fails too
	}
	for _, name := range names {
		if root.Symlink(links[name], name) != nil {
			left = append(left, name)
		}
	}
	var escaping []string
	for _, name := range names {
		if _, err := root.Stat(name); slices.Contains(left, name) {
			continue
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			escaping = append(escaping, name)
		} else {
			laid[name] = markOf(&patch.File{Mode: fs.ModeSymlink, Data: []byte(links[name])})
		}
	}
	for _, name := range escaping {
		_ = root.Remove(name) // it was made a moment ago
	}
	return append(left, escaping...)
}

// startRepository lets an executor use git diff. It has none of the project's history, and nothing reads it back.
func startRepository(ctx context.Context, dir string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=work"},
		{"add", "--all", "--force"},
		{"commit", "--quiet", "--allow-empty", "--message=The project as this round found it"},
	} {
		settings := []string{"-c", "user.name=crosscheck", "-c", "user.email=crosscheck@localhost", "-c", "core.compression=1", "-c", "maintenance.auto=false", "-c", "gc.auto=0"}
		git := exec.CommandContext(ctx, "git", append(settings, args...)...)
		git.Dir, git.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		if said, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %.200s", args[0], err, said)
		}
	}
	return nil
}
