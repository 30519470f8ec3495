package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Survey is the part of a checkout that a snapshot of one of its folders does
// not show. Of the files that git ignores it knows only the secret ones.
type Survey struct {
	// Marks tell files apart, by absolute path.
	Marks map[string]string
	// Rules holds the text of each .gitignore by its folder, and of git's other ignore files by the checkout's .git.
	Rules map[string]string

	// ignored gives the checkout of each file that git ignores.
	ignored map[string]string
}

// TakeSurvey marks git's own settings, the secret files, all that lies outside
// dir, and the files and folders in also. It leaves out the rest of what is private.
func TakeSurvey(ctx context.Context, dir string, private, also []string) (*Survey, error) {
	s := &Survey{Marks: map[string]string{}, Rules: map[string]string{}, ignored: map[string]string{}}
	r, inGit := findRepo(dir)
	if !inGit {
		return nil, errNoRepository(dir)
	}
	if err := s.addCheckout(ctx, repo{top: r.top}, dir, private); err != nil {
		return nil, err
	}
	for _, name := range also {
		s.mark(name)
	}
	return s, ctx.Err()
}

func (s *Survey) addCheckout(ctx context.Context, r repo, dir string, private []string) error {
	if err := s.addSettings(ctx, r); err != nil {
		return err
	}
	var nested []string
	secret, own := newDenyList(r.top, nil, nil), newDenyList(r.top, private, nil).private
	for _, listing := range []string{"--cached", "--ignored"} {
		err := r.records(ctx, nil, func(name string) error {
			full, ignored := filepath.Join(r.top, name), listing == "--ignored"
			if ignored && isLitter(name) || slices.ContainsFunc(own, func(p string) bool { return Holds(p, fold(name)) }) {
				return nil
			}
			if path.Base(name) == ".gitignore" {
				s.Rules[filepath.Dir(full)] = ruleText(full)
			}
			switch {
			case secret.match(strings.TrimSuffix(name, "/"), false) != "":
				s.mark(full)
			case ignored:
				s.ignored[full] = r.top
			case isFolder(full):
				if IsCheckout(full) {
					nested = append(nested, full)
				}
			case !Holds(dir, full) && !isLitter(name):
				s.mark(full)
			}
			return nil
		}, "ls-files", "-z", "--others", "--exclude-standard", listing)
		if err != nil {
			return err
		}
	}
	for _, top := range nested {
		if err := s.addCheckout(ctx, repo{top: top}, dir, private); err != nil {
			return err
		}
	}
	return nil
}

func (s *Survey) addSettings(ctx context.Context, r repo) error {
	found, _, err := r.ask(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir")
	if err != nil {
		return err
	}
	common, own, _ := strings.Cut(found, "\n")
	link, exclude := filepath.Join(r.top, ".git"), filepath.Join(common, "info", "exclude")
	for _, name := range []string{exclude, filepath.Join(common, "config"), filepath.Join(common, "hooks"), filepath.Join(own, "config.worktree")} {
		s.mark(name)
	}
	if !isFolder(link) {
		s.mark(link)
	}
	global, _, err := r.ask(ctx, "config", "--path", "core.excludesFile")
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", "ignore")
	s.Rules[link] = ruleText(cmp.Or(global, usual)) + "\n" + ruleText(exclude)
	return err
}

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// ruleText is empty for a file that git could not use either.
func ruleText(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreBytes {
		return ""
	}
	data, _ := os.ReadFile(name)
	return strings.TrimPrefix(string(data), "\ufeff")
}

// mark takes a file, or all in a folder. What cannot be read is marked by its error.
func (s *Survey) mark(top string) {
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			s.Marks[name] = err.Error()
		case !entry.IsDir() && filepath.Base(filepath.Dir(name)) != "__pycache__":
			s.Marks[name] = markFile(name)
		}
		return nil
	})
}

// markFile covers both a link and what it leads to.
func markFile(name string) string {
	target, _ := os.Readlink(name)
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return fmt.Sprint(target, " ", err)
	}
	sum := sha256.New()
	file, err := os.Open(name)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(sum, file)
	}
	return fmt.Sprintf("%s %v %x %v", target, info.Mode()&0o100, sum.Sum(nil), err)
}

// Since lists, by absolute path, the files that have changed, and those that only newer ignore rules hide.
func (s *Survey) Since(before *Survey) (changed, hidden []string) {
	if !maps.Equal(s.Rules, before.Rules) {
		parsed := map[string]ignoreRules{}
		for name, top := range s.ignored {
			if rel, _ := within(top, name); !before.ignores(top, rel, parsed) {
				hidden = append(hidden, name)
			}
		}
	}
	slices.Sort(hidden)
	return Differing(s.Marks, before.Marks), hidden
}

// Differing lists the paths that two sets of marks do not have alike, sorted.
func Differing(a, b map[string]string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	names = slices.DeleteFunc(names, func(name string) bool { return a[name] == b[name] })
	slices.Sort(names)
	return slices.Compact(names)
}

// ignores applies the survey's rules to a file of the checkout at top. parsed keeps those of each folder.
func (s *Survey) ignores(top, name string, parsed map[string]ignoreRules) bool {
	var rules ignoreRules
	at, parts := "", strings.Split(name, "/")
	for i, part := range parts {
		folder := filepath.Join(top, at)
		if _, known := parsed[folder]; !known {
			text := s.Rules[folder]
			if at == "" {
				text = s.Rules[filepath.Join(top, ".git")] + "\n" + text
			}
			parsed[folder] = slices.Concat(rules, parseRules(text, at))
		}
		if rules = parsed[folder]; rules.ignore(at+part, i < len(parts)-1) {
			return true
		}
		at += part + "/"
	}
	return false
}
