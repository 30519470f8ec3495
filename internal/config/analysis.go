package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Analysis governs verify_analysis. An empty image means the default environment.
type Analysis struct {
	PythonImage        string  `json:"python_image" jsonschema:"An image that already has the Python packages. By default one is [built on first use](analysis.md#the-sandbox)."`
	RImage             string  `json:"r_image" jsonschema:"The same for R."`
	TimeoutS           float64 `json:"timeout_s" jsonschema:"The time limit of each script. CROSSVERIFY_MCP_TIMEOUT overrides it."`
	MemoryMB           int     `json:"memory_mb" jsonschema:"The memory limit of each script."`
	AllowExternalPaths bool    `json:"allow_external_paths" jsonschema:"Let a project that asks for it read any file that is not secret. CROSSVERIFY_MCP_ALLOW_EXTERNAL=1 does the same."`
}

func (c *Config) checkAnalysis() error {
	a := c.Analysis
	return cmp.Or(
		checkImageName("analysis.python_image", cmp.Or(a.PythonImage, "default")),
		checkImageName("analysis.r_image", cmp.Or(a.RImage, "default")),
		inRange("analysis.timeout_s", a.TimeoutS, 0.1, 7*day),
		inRange("analysis.memory_mb", a.MemoryMB, 16, 1<<22),
	)
}

// AnalysisSettings is Analysis, as crossverify's variables override it.
func (c *Config) AnalysisSettings() Analysis {
	a := c.Analysis
	if seconds, err := strconv.ParseFloat(strings.TrimSpace(c.Getenv("CROSSVERIFY_MCP_TIMEOUT")), 64); err == nil && seconds > 0 {
		a.TimeoutS = max(seconds, 0.1)
	}
	if slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(strings.TrimSpace(c.Getenv("CROSSVERIFY_MCP_ALLOW_EXTERNAL")))) {
		a.AllowExternalPaths = true
	}
	return a
}
