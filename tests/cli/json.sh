# shellcheck shell=bash
# The keys of --json are a promise. tests/stored/json-keys.txt lists them.

# keys_of COMMAND [ARGUMENT...]: a line for each value that it prints: the command, path and type.
keys_of() {
	assert_exits "${STATUS:-0}" sightline "$1" --json "${@:2}"
	jq -r --arg command "$1" 'paths as $path | getpath($path) | select(type | IN("object", "array") | not) |
		"\($command) \($path | map(if type == "number" then "[]" else "." + . end) | add) \(type)"' out
}

keys_of_reading() {
	assert_exits 139 sightline trace -q --board quad -o crash.data -- "$BUILD/examples/phonebook" nobody
	sightline trace -q --board quad -o windows.data --only inside -- "$GUESTS/scenes" phases 3
	sightline record -q --board quad -o samples.data -g -e instructions -c 100 -- "$GUESTS/scenes" phases 3
	sightline trace -q --board quad -o stacks.data -- "$GUESTS/stacks" >/dev/null
	sightline trace -q --board quad -o alike.data -- "$GUESTS/alike"
	cp "$GUESTS/exit0" gone
	sightline trace -q --board quad -o gone.data -- ./gone
	rm gone "$SIGHTLINE_STORE/files/$(b2sum -l 160 <gone | cut -d" " -f1)"

	keys_of report --by function,image,thread,cpu stacks.data gone.data
	keys_of report --by function,image,thread,cpu samples.data
	keys_of report --by line crash.data
	keys_of report --total crash.data
	sightline export -f perf-brstack -c 1009 -o branches.data crash.data
	keys_of report -b branches.data
	keys_of report --callers main crash.data
	keys_of report --callees main crash.data
	keys_of report --total --by line samples.data
	sightline record -q --board quad -o several.data -e cycles,instructions -c 100 -- "$BUILD/examples/phonebook" >/dev/null
	keys_of report --by line several.data
	keys_of annotate insert several.data
	sightline trace -q --board quad -o cycles.data -e cs_etm/cycacc/ -- "$BUILD/examples/phonebook" >/dev/null
	keys_of report --event cycles cycles.data
	keys_of calls --event cycles insert cycles.data
	keys_of calls crash.data
	keys_of calls --min 0 alike.data
	keys_of report --total --by line alike.data
	keys_of calls samples.data
	keys_of calls insert crash.data
	keys_of last crash.data
	keys_of last -n 20000 windows.data
	keys_of annotate main crash.data
	keys_of annotate samples.data
	keys_of diff windows.data crash.data
	keys_of diff crash.data windows.data
	keys_of calls windows.data
	keys_of annotate windows.data
	keys_of diff samples.data samples.data
	keys_of diff --by line --fail-above 1000 --fail-above @insert=1000 cycles.data cycles.data
	keys_of diff --by line alike.data crash.data
	keys_of diff alike.data crash.data
	keys_of store
	keys_of store --prune 0
}

keys_of_memory() {
	sightline mem record -q --board quad -o data.data -c 256 -- "$GUESTS/slow_data" true
	# That scene's accesses are in a helper with no lines, and this one's have some.
	sightline mem record -q --board quad -o lines.data -c 256 -- "$GUESTS/slow_data" fields
	# Which of the libraries' functions are sampled is luck, and so is whether any has these keys.
	{
		keys_of mem report data.data
		keys_of mem report lines.data
		keys_of c2c report data.data
	} | grep -Ev '\.(title|symbol) '
	keys_of annotate --symbol __aarch64_ldadd8_relax data.data
	sightline record -q --board quad -b -c 2000 -o taken.data -- "$GUESTS/slow_data" fields
	keys_of annotate scan taken.data
}

keys_of_boards() {
	keys_of stat --board quad -r 2 -A -- "$GUESTS/branches"
	keys_of stat --board quad -I 1us --per-cluster -- "$GUESTS/branches"
	keys_of stat --board quad -I 1us -A -- "$GUESTS/branches"
	keys_of stat --board quad -r 2 --per-cluster -- "$GUESTS/branches"
	keys_of stat --board quad -A -e "$(printf 'branches,%.0s' {1..12})cycles" -- "$BUILD/examples/tokens"
	keys_of stat --board quad -I 1us -A -M ipc -- "$GUESTS/branches"
	keys_of stat --board quad -I 1us --per-cluster -M ipc -- "$GUESTS/branches"
	keys_of stat --board quad --only work --repeatable -- "$GUESTS/counted_calls"
	keys_of topology --board mixed
	sed '/etm1_out:/s/remote-endpoint[^;]*;//' "$SOURCE/boards/etb.dts" | dtc -q -O dtb -o dangling.dtb
	keys_of topology --board dangling.dtb
	keys_of list --board quad
	keys_of doctor --board mixed
	SIGHTLINE_QEMU=absent STATUS=1 keys_of doctor --board quad
}

test_json_has_the_keys_and_types_that_are_listed() {
	keys_of_reading >found
	keys_of_memory >>found
	keys_of_boards >>found
	# Any value may be null, so that is a type only for one that is never anything else here.
	LC_ALL=C sort -u found | awk '$3 != "null" { print; typed[$1, $2] } $3 == "null" { null[$1, $2] = $0 }
		END { for (key in null) if (!(key in typed)) print null[key] }' | LC_ALL=C sort >keys
	diff "$SOURCE/tests/stored/json-keys.txt" keys
}

test_every_command_that_prints_json_has_its_keys_listed() {
	local command
	for command in $(sightline --help | awk '/^  [a-z]/ { print $1 }'); do
		[[ $(sightline "$command" --help) != *' --json '* ]] ||
			assert_has "$SOURCE/tests/stored/json-keys.txt" "^$command "
	done
}
