package workspace

import (
	"cmp"
	"strings"
)

// PullRequest returns the variable that marks a pull request's CI job, if
// there is one, and a base to suggest.
func PullRequest(getenv func(string) string) (sign, base string) {
	for _, ci := range []struct{ sign, target string }{
		{"GITHUB_BASE_REF", "GITHUB_BASE_REF"}, // also Gitea and Forgejo
		{"CI_MERGE_REQUEST_IID", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"},
		{"CI_MERGE_REQUEST_ID", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"},
		{"CI_EXTERNAL_PULL_REQUEST_IID", "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME"},
		{"BITBUCKET_PR_ID", "BITBUCKET_PR_DESTINATION_BRANCH"},
		{"SYSTEM_PULLREQUEST_PULLREQUESTID", "SYSTEM_PULLREQUEST_TARGETBRANCH"},
		{"BUILDKITE_PULL_REQUEST", "BUILDKITE_PULL_REQUEST_BASE_BRANCH"},
		{"CIRCLE_PULL_REQUEST", ""},
		{"TRAVIS_PULL_REQUEST", "TRAVIS_BRANCH"},
		{"DRONE_PULL_REQUEST", "DRONE_TARGET_BRANCH"},
		{"CI_COMMIT_PULL_REQUEST", "CI_COMMIT_TARGET_BRANCH"}, // Woodpecker
		{"CHANGE_TARGET", "CHANGE_TARGET"},                    // Jenkins
	} {
		// Buildkite and Travis say "false" on other builds.
		if value := getenv(ci.sign); value != "" && value != "false" {
			return ci.sign, suggestBase(getenv(ci.target))
		}
	}
	if event := getenv("GITHUB_EVENT_NAME"); strings.HasPrefix(event, "pull_request") || event == "merge_group" {
		return "GITHUB_EVENT_NAME=" + event, suggestBase("")
	}
	return "", ""
}

func suggestBase(branch string) string {
	return "origin/" + strings.TrimPrefix(cmp.Or(branch, "main"), "refs/heads/")
}
