package project

import "testing"

func TestCodeAboutLicencesIsNoProse(t *testing.T) {
	for name, want := range map[string]bool{
		"LICENSE": true, "LICENSE-MIT": true, "license.txt": true, "docs/guide.md": true,
		"license.py": false, "shared/license_check.go": false, "licenses.json": false,
	} {
		if got := IsProse(name); got != want {
			t.Errorf("IsProse(%q) = %v", name, got)
		}
	}
}
