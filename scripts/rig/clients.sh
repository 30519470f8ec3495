# shellcheck shell=bash disable=SC2154 # rig.sh sets the variables
# Pinned copies of other makers' programs, and a network in which they can reach nothing. Source it after rig.sh.

as_root=()
clients_cache=$rig_cache
if [ "$(id -u)" != 0 ]; then
	as_root=(--user --map-root-user)
	clients_cache=${CROSSCHECK_RIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/crosscheck}
fi
agent_packages=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3)
inspector_package=@modelcontextprotocol/inspector@2.12.0
agents=$clients_cache/agents-$(echo "${agent_packages[*]}" | checksum)
inspector=$clients_cache/inspector-$(echo "$inspector_package" | checksum)

need_offline_tools() {
	[ "$(uname)" = Linux ] || die "these tests need a network namespace, and so Linux: run them in a virtual machine"
	need npm npm
	need ip iproute2
}

# npm_into FOLDER PACKAGE... runs none of their scripts.
npm_into() {
	local folder=$1
	shift
	say "installing $*"
	rm -rf "$folder"
	mkdir -p "$folder/bin"
	npm install --prefix "$folder" --cache "$folder/cache" --loglevel error --ignore-scripts --no-audit --no-fund "$@" >&2
	rm -rf "$folder/cache"
}

install_agents() {
	[ ! -e "$agents/installed" ] || return 0
	npm_into "$agents" "${agent_packages[@]}"
	# Claude Code's install script would only have put this program in its place.
	local native=("$agents"/node_modules/@anthropic-ai/claude-code-linux-*/claude)
	ln -s "${native[0]}" "$agents/bin/claude"
	ln -s ../node_modules/.bin/codex "$agents/bin/codex"
	touch "$agents/installed"
}

install_inspector() {
	[ ! -e "$inspector/installed" ] || return 0
	npm_into "$inspector" "$inspector_package"
	touch "$inspector/installed"
}

# test_offline PATTERN JOB... runs those of the e2e tests with the tag agents, once the jobs have ended.
test_offline() {
	local pattern=$1 tests job status=0
	shift
	ensure_rig --basic
	tests=$(mktemp)
	go test -c -tags agents -o "$tests" ./e2e
	for job; do wait "$job"; done
	# The engine's socket is a file, and so is reached from any namespace.
	(cd e2e && CROSSCHECK_TEST_AGENTS=$agents/bin CROSSCHECK_TEST_INSPECTOR=$inspector/node_modules/.bin/mcp-inspector \
		unshare "${as_root[@]}" --net sh -ec 'ip link set lo up; exec "$@"' - \
		"$tests" -test.timeout 20m -test.parallel 3 -test.run "$pattern") || status=$?
	rm -f "$tests"
	return "$status"
}
