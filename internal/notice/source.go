package notice

import (
	"cmp"
	"path"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

// inTree starts a source that is a folder of the project.
const inTree = "./"

var (
	urlLogin    = lazy.Regexp(`://[^/]*@`)
	urlRevision = lazy.Regexp(`(/[^@]*)@[^@]*$`)
)

// remoteSource drops a URL's revision, which is a version, and its login and
// query, which may be secret.
func remoteSource(url string) string {
	url = urlLogin.ReplaceAllString(url, "://")
	if end := strings.IndexAny(url, "#?"); end >= 0 {
		url = url[:end]
	}
	if strings.HasPrefix(url, "git+") {
		url = urlRevision.ReplaceAllString(url[len("git+"):], "$1")
	}
	return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git")
}

func localSource(dir, relative string) string {
	if joined := path.Join(dir, relative); !path.IsAbs(relative) && !project.Within("..", joined) {
		return inTree + joined
	}
	return path.Clean(relative)
}

// source reads the keys that Cargo, Poetry, uv and Pipenv share.
func (t table) source(dir string) string {
	if relative := t.text("path"); relative != "" {
		return localSource(dir, relative)
	}
	return remoteSource(cmp.Or(t.text("git"), t.text("url"), t.text("file"), t.text("registry"), t.text("index"), t.text("source")))
}
