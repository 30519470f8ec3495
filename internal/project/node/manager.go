package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
)

// The package managers.
const (
	npm  = "npm"
	pnpm = "pnpm"
	yarn = "yarn"
)

// lockFiles are in order of precedence within a manager.
var lockFiles = []struct{ name, manager string }{
	{"npm-shrinkwrap.json", npm}, {"package-lock.json", npm}, {"pnpm-lock.yaml", pnpm}, {"yarn.lock", yarn},
}

// A manager is the package manager of one workspace.
type manager struct {
	name string
	// version is a whole version, a major one, or empty if any will do.
	version string
	pinned  bool
	// lock is from the top of the tree, and empty if there is none.
	lock string
	from string
}

// berry is whether it is Yarn 2 or later, which is another program.
func (m manager) berry() bool {
	return m.name == yarn && m.version != "1" && !strings.HasPrefix(m.version, "1.")
}

var (
	wholeVersion    = lazy.Regexp(`^\d{1,4}\.\d{1,4}\.\d{1,4}(-[0-9A-Za-z.-]{1,40})?$`)
	pnpmLockVersion = lazy.Regexp(`(?m)^lockfileVersion: ['"]?([\d.]+)`)
	// pnpm 10 took to SHA-256, and refuses a lock file with the older hashes.
	pnpm9Hash        = lazy.Regexp(`(?m)^(?:packageExtensionsChecksum|pnpmfileChecksum|    hash): [a-z0-9]{26,32}$`)
	berryLockVersion = lazy.Regexp(`(?m)^__metadata:\n  version: (\d+)`)
)

// chooseManager returns a usable guess even with an error.
func (p *packages) chooseManager(ws *workspace, choices []string) (manager, error) {
	root := ws.root
	locks := map[string]string{}
	var candidates, files []string
	for _, lock := range lockFiles {
		if file := root.join(lock.name); p.tree.Has(file) && locks[lock.manager] == "" {
			locks[lock.manager], candidates, files = file, append(candidates, lock.manager), append(files, file)
		}
	}
	declared, version, _ := strings.Cut(loose.Text(root.fields, "packageManager"), "@")
	if declared == "" {
		declared, version = loose.Text(root.fields, "devEngines", "packageManager", "name"), loose.Text(root.fields, "devEngines", "packageManager", "version")
	}
	chosen := slices.IndexFunc(choices, isManager)

	m := manager{name: npm, from: root.file()}
	var problem error
	switch {
	// A choice is for the whole tree, so it yields to a package that is in no doubt.
	case chosen >= 0 && (locks[choices[chosen]] != "" || declared == "" && len(candidates) == 0):
		m.name, m.from = choices[chosen], cmp.Or(locks[choices[chosen]], m.from)
	case isManager(declared):
		m.name, m.from = declared, "packageManager in "+root.file()
	case declared != "":
		problem = fmt.Errorf("%s asks for the package manager %.40q, and only npm, pnpm and yarn are detected (give the set-up in .crosscheck/project.json)", root.file(), declared)
	case len(candidates) > 1:
		problem = fmt.Errorf("the package manager could be %s, from %s (delete the stale lock file, or set package_managers in project.json or packageManager in %s)",
			strings.Join(candidates, " or "), strings.Join(files, " and "), root.file())
	case len(candidates) == 1:
		m.name, m.from = candidates[0], files[0]
	case p.tree.Has(root.join(pnpmWorkspaceFile)):
		m.name, m.from = pnpm, root.join(pnpmWorkspaceFile)
	case p.tree.Has(root.join(".yarnrc.yml")):
		m.name, m.from = yarn, root.join(".yarnrc.yml")
	}
	m.lock = locks[m.name]
	if declared != m.name {
		version = loose.Text(root.fields, "volta", m.name)
	}
	version, _, _ = strings.Cut(version, "+") // Corepack's hash
	if m.pinned = wholeVersion.MatchString(version); m.pinned {
		m.version = version
	} else {
		m.version = p.managerMajor(root, m, cmp.Or(version, loose.Text(root.fields, "engines", m.name)))
	}
	return m, problem
}

func isManager(name string) bool { return name == npm || name == pnpm || name == yarn }

// managerMajor returns a major version that reads the lock file, and is in the
// wanted range if one is.
func (p *packages) managerMajor(root *manifest, m manager, wanted string) string {
	if m.name == npm {
		return ""
	}
	lock, _ := p.tree.Text(m.lock) // the recipe reports one that is unreadable
	majors := []string{"1", "4", "3"}
	switch format := submatch(pnpmLockVersion, lock) + submatch(berryLockVersion, lock); {
	case m.name == yarn && slices.Contains([]string{"4", "5", "6"}, format):
		majors = []string{"3"}
	case m.name == yarn && (format != "" || m.lock == "" && p.tree.Has(root.join(".yarnrc.yml"))):
		majors = []string{"4", "3"}
	case m.name == yarn:
	case format == "5.3":
		majors = []string{"6"}
	case format == "5.4":
		majors = []string{"7"}
	case strings.HasPrefix(format, "6"):
		majors = []string{"8"}
	case pnpm9Hash.MatchString(lock):
		majors = []string{"9"}
	default:
		majors = []string{"10", "9", "11", "12"}
	}
	if m.name == pnpm && wholeVersion.MatchString(wanted) {
		return wanted
	}
	if allowed, err := semver.NewConstraint(wanted); err == nil {
		if i := slices.IndexFunc(majors, func(major string) bool { return allowsLatest(allowed, major) }); i >= 0 {
			return majors[i]
		}
	}
	return majors[0]
}

func submatch(pattern *lazy.Pattern, s string) string {
	if match := pattern.FindStringSubmatch(s); match != nil {
		return match[1]
	}
	return ""
}

// install is the command that installs exactly what the lock file says, if there is one.
func (m manager) install() string {
	commands := [2]string{"npm ci", "npm install --no-package-lock"}
	switch {
	case m.name == pnpm:
		commands = [2]string{"pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"}
	case m.berry():
		commands = [2]string{"yarn install --immutable", "yarn install --no-immutable"}
	case m.name == yarn:
		commands = [2]string{"yarn install --frozen-lockfile --non-interactive", "yarn install --no-lockfile --non-interactive"}
	}
	if m.lock == "" {
		return commands[1]
	}
	return commands[0]
}

// exec is the command that runs a dependency's program.
func (m manager) exec(argv ...string) []string {
	return slices.Concat(map[string][]string{npm: {"npx"}, pnpm: {pnpm, "exec"}, yarn: {yarn, "run"}}[m.name], argv)
}
