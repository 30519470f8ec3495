package config

import "crosscheck/internal/agentspec"

const (
	currentVersion = 1

	configName = "crosscheck.config.json"
	dotenvName = ".env"
	stateName  = ".crosscheck"

	defaultRateLimit = "default" // the key that other rate limits inherit from
	defaultTimeoutS  = 600
)

func defaults() Config {
	return Config{
		Version:   currentVersion,
		MaxRounds: 3,
		// Room for three reasoning models over three rounds, prompts included.
		TokenCap:       600_000,
		MaxTimeSeconds: 900,
		Temperature:    0.4,
		Profile:        flagship,
		Moderator:      "anthropic",
		Agent:          agentspec.Defaults(),
		RateLimits:     map[string]RateLimit{defaultRateLimit: {Capacity: 5, RefillPerSec: 5}},
		Retries:        Retries{MaxAttempts: 3, BackoffBaseS: 0.75},
		Cache:          Cache{Enabled: true, TTLSeconds: 7 * day, MaxEntries: 5000, Dir: stateName + "/cache"},
		Sandbox: Sandbox{
			Backend:      "auto",
			Pull:         "missing",
			Pool:         2,
			PoolMB:       2048,
			BuildCache:   true,
			TimeoutS:     defaultTimeoutS,
			MaxTimeoutS:  3600,
			MaxMemoryMB:  8192,
			CPUs:         4,
			MaxProcesses: 512,
			DiskMB:       1024,
			OutputMB:     16,
			Kubernetes:   Kubernetes{Namespace: "crosscheck-jobs", ProbeImage: "busybox:1.37", Jobs: 16, CPURequest: 0.5, StartTimeoutS: 300},
		},
		SetUp:           SetUp{Network: "default", TimeoutS: 1800, MemoryMB: 4096},
		Analysis:        Analysis{TimeoutS: 300, MemoryMB: 2048},
		SessionDB:       stateName + "/sessions.sqlite3",
		EventsLog:       stateName + "/events.ndjson",
		LogTranscripts:  true,
		TranscriptDir:   stateName + "/transcripts",
		Redaction:       Redaction{Enabled: true},
		Receipts:        Receipts{MaxInputMB: 512},
		Delegation:      Delegation{MaxPerSession: 50, MaxPerRequester: 200},
		Bench:           Bench{GoldensDir: stateName + "/goldens"},
		Fetch:           Fetch{Enabled: true, EvidenceDir: stateName + "/evidence", MaxBytes: 10 << 20, TimeoutS: 15},
		Update:          Update{Check: true},
		UpdateCachePath: stateName + "/last_update_check.json",
	}
}
