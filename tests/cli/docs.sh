# shellcheck shell=bash
# The manual stays true.
#
# Every command is a "$ " line of a console block, and a page's commands run in order in a folder
# that looks like the checkout. One that should fail ends in "# exits with N". The lines under it
# must be in its output, but for "...". The line before a block may be "<!-- slow -->", or
# "<!-- not run: REASON -->".
# shellcheck disable=SC2016 # The patterns hold dollars and backquotes.

pages() {
	printf '%s\n' "$SOURCE"/*.md "$SOURCE"/docs/*.md
}

# cut_up PAGE: leaves its parts in a new folder, and prints that folder's name.
cut_up() {
	local parts
	parts=$(mktemp -d "$PWD/parts.XXXXXX")
	awk -v into="$parts" -f "$SOURCE/tests/cli/docs.awk" "$1" || exit
	echo "$parts"
}

# Takes out what differs from run to run: figures, their units, addresses, bars and blanks.
without_figures() {
	sed -E 's/\b(0x)?[0-9a-f]{3,}\b/0/g; s/[0-9][0-9,.]*( ?(ns|us|ms|s|B|kB|MB|K|M)\b)?/0/g
		s/(█|▉|▊|▋|▌|▍|▎|▏)//g; s/[[:space:]]+/ /g; s/^ | $//g; /^(\.\.\.)?$/d' "$1"
}

# assert_shows SAMPLE OUTPUT: each line of the sample is in the output, in order.
assert_shows() {
	local missing
	missing=$(awk 'FILENAME == ARGV[1] { wanted[++count] = $0; next } found < count && $0 == wanted[found + 1] { found++ }
		END { print wanted[found + 1] }' <(without_figures "$1") <(without_figures "$2"))
	[ -z "$missing" ] || fail "the output has no line like '$missing': $(head -c 3000 "$2")"
}

# The samples show code and names from Debian 12's cross compiler and its libraries.
has_the_samples_compiler() {
	[ "$(aarch64-linux-gnu-gcc -dumpversion)" = 12 ]
}

# run_step PARTS N
run_step() {
	local wanted status=0
	wanted=$(sed -n 's/.*# exits with \([0-9]*\)$/\1/p' "$1/$2.command")
	echo "\$ $(cat "$1/$2.command")"
	bash -o pipefail "$1/$2.command" >"$1/output" 2>&1 </dev/null || status=$?
	[ "$status" != 77 ] || skip "$(tail -n 1 "$1/output")"
	[ "$status" = "${wanted:-0}" ] || fail "it exits with $status: $(tail -c 3000 "$1/output")"
	! has_the_samples_compiler || assert_shows "$1/$2.sample" "$1/output"
}

# run_page PAGE quick|slow: a slow run takes only the pages that need one, and all of their commands.
run_page() (
	local parts step how
	parts=$(cut_up "$1") || exit
	[ "$2" = quick ] || grep -q slow "$parts/steps" || exit 0
	mkdir "$parts/checkout"
	cd "$parts/checkout" || exit
	ln -s "$BUILD" build
	ln -s "$SOURCE"/{examples,boards,cmake,scripts} .
	while read -r step how; do
		case $how in
		quick | "$2") run_step "$parts" "$step" ;;
		esac
	done <"$parts/steps"
	rm -rf "$parts"
)

# run_pages quick|slow LEAST
run_pages() {
	local page
	[ "$(uname -m)" != aarch64 ] || skip "here the commands would use the host, not the virtual board"
	while read -r page; do
		echo "$page"
		run_page "$page" "$1"
	done < <(pages) | tee ran
	[ "$(grep -c '^\$ ' ran)" -ge "$2" ]
}

test_the_commands_that_the_docs_show_work() {
	run_pages quick 60
}

slow_test_the_slow_commands_that_the_docs_show_work() {
	mkdir -p "$SIGHTLINE_CACHE" ~/.cache
	ln -s "$SIGHTLINE_CACHE" ~/.cache/sightline
	run_pages slow 4
}

# mentions PAGE: what follows "sightline" in its commands and in its `text`, up to any program.
mentions() {
	local parts commands
	parts=$(cut_up "$1")
	commands=$(sightline --help | awk '/^  [a-z]/ { print $1 }' | paste -sd '|')
	{
		find "$parts" -name '*.command' -exec sed -z 's/\\\n//g' {} +
		tr '\n' ' ' <"$parts/prose" | grep -o '`[^`]*`' | tr -d '`' | sed -E "s/^($commands) -/sightline &/"
	} | tee -a shown | sed -E 's/ (--|\||#)( |$)/\n/g' | sed -nE 's/^(.*[ /])?sightline ([a-z]+( |$))/\2/p'
}

# check_mention COMMAND WORD...: the command has these options. The help stands in for a value.
check_mention() {
	local command=$1
	sightline "$command" --help >/dev/null || exit
	for ((; $# > 1; )); do
		shift
		case $1 in
		--format) [[ ${2:-F} =~ ^[A-Z] ]] || sightline "$command" "$1" "$2" --help >/dev/null || exit ;;
		-?*)
			sightline "$command" "$1" --help --help >/dev/null 2>err || [[ $? == @(2|125) ]] || fail "$command $1: $(<err)"
			assert_lacks err 'unknown option|is not taken' ;;
		esac
	done
}

check_options_of() {
	local words
	mentions "$1" | sort -u >mentioned
	while read -ra words; do
		check_mention "${words[@]}"
	done <mentioned
}

test_every_option_and_make_target_that_the_docs_show_exists() {
	local page target
	while read -r page; do
		echo "$page"
		check_options_of "$page"
	done < <(pages)
	[ "$(grep -c 'sightline [a-z]* -' shown)" -ge 80 ]
	while read -r target; do
		assert_has "$SOURCE/Makefile" "^$target:"
	done < <(grep -oP '^make \K[a-z-]+' shown | sort -u)
}

test_the_docs_name_every_option() {
	local command option
	pages | xargs -d '\n' cat >manual
	for command in $(sightline --help | awk '/^  [a-z]/ { print $1 }'); do
		while read -r option; do
			grep -Eq "[ \`]($option)([^a-z-]|$)" manual || fail "no page has $command's $option"
		done < <(sightline "$command" --help | sed -nE 's/^  (-.), (--[a-z-]+).*/\1|\2/p; s/^ {6}(--[a-z-]+).*/\1/p')
	done
}

# json.sh holds that file to what the commands print.
test_the_docs_name_every_json_key() {
	local key
	grep -oP '\.\K[a-z_0-9]+(\.9)?' "$SOURCE/tests/stored/json-keys.txt" | sort -u >keys
	[ "$(wc -l <keys)" -ge 100 ]
	while read -r key; do
		grep -qF "\`$key\`" "$SOURCE/docs/json.md" || fail "docs/json.md lacks $key"
	done <keys
}

# assert_page_fails PATTERN LINE...
assert_page_fails() {
	printf '%s\n' "${@:2}" >page.md
	assert_exits 1 bash -ec "$(declare -f); run_page page.md quick; check_options_of page.md"
	assert_has err "$1"
}

test_a_command_cannot_escape_these_tests() {
	assert_page_fails 'an indented block' 'Text' '' '    sightline list'
	assert_page_fails 'go in a console block' '```sh' 'ls' '```'
	assert_page_fails 'go in a console block' '```' 'sightline list' '```'
	assert_page_fails 'neither a command' '```console' 'sightline list' '```'
	assert_page_fails 'neither a command' '<!-- not run: why -->' '```console' '$ ls' 'invented' '```'
	assert_page_fails 'exits with 1' '```console' '$ false |' 'true' '```'
	assert_page_fails 'exits with 0' '```console' '$ true # exits with 3' '```'
	assert_page_fails 'unknown option' '<!-- not run: why -->' '```console' '$ sightline trace --sinks x' '```'
	assert_page_fails 'unknown option' 'Use `report' '--hot`.'
	! has_the_samples_compiler || assert_page_fails "no line like 'two'" '```console' '$ echo one 1' 'one 2' 'two' '```'
}

anchors_of() {
	sed -nE 's/^#+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

test_every_link_in_the_docs_leads_somewhere() {
	local page target file
	for page in "$SOURCE"/*.md "$SOURCE"/docs/*.md; do
		while read -r target; do
			file=$(dirname "$page")/${target%%#*}
			[[ $target != \#* ]] || file=$page
			[ -e "$file" ] || fail "$page links to $target"
			[[ $target != *\#* ]] || assert_has <(anchors_of "$file") "^${target#*#}$"
		done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page" || true)
	done
	for page in "$SOURCE"/docs/*.md; do
		assert_has "$SOURCE/README.md" "\(docs/$(basename "$page")\)"
	done
}
