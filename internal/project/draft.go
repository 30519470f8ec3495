package project

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/jsondoc"
)

// Draft writes a project.json for folder that lists the suites. What follows
// from the manifests is left to detection, and shown in comments.
func Draft(suites []Suite, folder, image string) []byte {
	var entries []string
	for _, s := range suites {
		fields := []string{fmt.Sprintf(`"dir": %s`, jsondoc.Encode(Relative(folder, s.Dir)))}
		if s.Cmd != nil && s.CmdProblem == nil {
			fields = append(fields, `"cmd": `+jsondoc.List(s.Cmd))
		}
		if len(s.Detected) > 0 {
			fields = append(fields, `"_detected": `+jsondoc.List(s.Detected))
		}
		if install := s.Recipe.Install; len(install) > 0 && !slices.ContainsFunc(install, func(line string) bool { return len(line) > 100 }) {
			fields = append(fields, `"_installs": `+jsondoc.List(install))
		}
		entries = append(entries, "    {\n      "+strings.Join(fields, ",\n      ")+"\n    }")
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "{\n  \"version\": %d,\n", fileVersion)
	if image != "" {
		fmt.Fprintf(&text, "  \"image\": %s,\n", jsondoc.Encode(image))
	}
	fmt.Fprintf(&text, "  \"suites\": [\n%s\n  ]\n}\n", strings.Join(entries, ",\n"))
	return text.Bytes()
}
