# shellcheck shell=bash
# What an install holds, be it from make install, an archive or the .deb. Source
# this file after rig.sh, at the top of the source.

bash_completion=share/bash-completion/completions/crosscheck
zsh_completion=share/zsh/site-functions/_crosscheck
fish_completion=share/fish/vendor_completions.d/crosscheck.fish
plugin_files=(.claude-plugin plugin)

# copy_source FOLDER PATH... leaves out what git does not track, such as a .env beside a Compose file.
copy_source() {
	local folder=$1 file
	shift
	if [ -e .git ]; then git ls-files -z -- "$@"; else find "$@" -type f ! -name .env ! -name '*.pyc' -print0; fi |
		while IFS= read -r -d '' file; do
			if [ -x "$file" ]; then put 755 "$file" "$folder/$file"; else put 644 "$file" "$folder/$file"; fi
		done
}

# put MODE FILE TARGET replaces the target, so a program that is running goes on.
put() {
	[ -d "${3%/*}" ] || mkdir -p "${3%/*}"
	install -m "$1" "$2" "$3"
}

# stage_share PREFIX PROGRAM writes all but the program, which has to run on this machine.
stage_share() {
	local prefix=$1 program=$2
	mkdir -p "$prefix"/{"${bash_completion%/*}","${zsh_completion%/*}","${fish_completion%/*}"}
	"$program" completion bash >"$prefix/$bash_completion"
	"$program" completion zsh >"$prefix/$zsh_completion"
	"$program" completion fish >"$prefix/$fish_completion"
	copy_source "$prefix/share/crosscheck" "${plugin_files[@]}"
	copy_source "$prefix/share/doc/crosscheck" LICENSE ./*.md docs deploy examples .env.example crosscheck.config.example.json
}

# remove_share PREFIX leaves whatever else is in share/crosscheck.
remove_share() {
	local path
	for path in "$bash_completion" "$zsh_completion" "$fish_completion" share/doc/crosscheck "${plugin_files[@]/#/share/crosscheck/}"; do
		rm -rf "${1:?}/$path"
	done
	rmdir "$1/share/crosscheck" 2>/dev/null || true
}
