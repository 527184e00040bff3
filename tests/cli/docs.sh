# shellcheck shell=bash
# The manual stays true.
# shellcheck disable=SC2016 # The patterns hold dollars and backquotes.

# Each page's commands, those after "$ ", run in order in a folder that looks like the checkout.
test_the_commands_that_the_docs_show_work() {
	local page command ran=0
	[ "$(uname -m)" != aarch64 ] || skip "here the commands would use the host, not the virtual board"
	ln -s "$BUILD" build
	ln -s "$SOURCE/examples" examples
	for page in "$SOURCE/README.md" "$SOURCE"/docs/*.md; do
		while read -r command; do
			bash -o pipefail -c "$command" >out 2>err </dev/null || fail "$page: $command: $(cat err)"
			ran=$((ran + 1))
		done < <(sed -n '/^```console/,/^```$/s/^\$ //p' "$page")
	done
	[ "$ran" -ge 20 ]
}

test_every_option_that_the_docs_show_exists() {
	local command option
	while read -r command option; do
		sightline "$command" "$option" --help >out 2>err </dev/null || assert_lacks err 'unknown option|no command'
	done < <(cat "$SOURCE/README.md" "$SOURCE"/docs/*.md |
		grep -oP '(^ *|\$ |`)\Ksightline [a-z]+ .*?(?=`| -- | \| |$)' |
		awk '{ for (i = 3; i <= NF && $i != "--"; i++) if ($i ~ /^--[a-z-]+$/) print $2, $i }' | sort -u | tee options)
	[ "$(wc -l <options)" -ge 20 ]
}

test_every_link_in_the_docs_leads_somewhere() {
	local page target
	for page in "$SOURCE"/*.md "$SOURCE"/docs/*.md; do
		while read -r target; do
			[ -e "$(dirname "$page")/$target" ] || fail "$page links to $target"
		done < <(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page" || true)
	done
	for page in "$SOURCE"/docs/*.md; do
		assert_has "$SOURCE/README.md" "\(docs/$(basename "$page")\)"
	done
}
