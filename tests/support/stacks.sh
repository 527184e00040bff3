# shellcheck shell=bash
# For tests of what is made from call stacks.

# Writes perf.data's stacks to the file folded, which must add up to report.json's total.
fold() {
	sightline export --trust --format folded -o folded "$@"
	assert_equal "$(sum_of folded)" "$(jq '.events[0].count // .instructions' report.json)"
}

sum_of() {
	awk '{ sum += $NF } END { print sum + 0 }' "$1"
}

# line_of FILE TEXT: the number of the line that has TEXT in a file of tests/guests.
line_of() {
	grep -n -F -- "$2" "$SOURCE/tests/guests/$1" | cut -d: -f1
}

# Traces a program whose name, functions, source path and source text all look like markup.
trace_hostile_program() {
	local folder=$'<b>"\e[31m' program=$'<\e[2J&">'
	mkdir -p "$folder"
	sed $'s|innermost\'s store|</script><img src=x> \e[2J \xff ]]>|' \
		"$SOURCE/tests/guests/inlined.c" >"$folder/<i>.c"
	aarch64-linux-gnu-gcc -O2 -g "$folder/<i>.c" -o built
	aarch64-linux-gnu-objcopy --redefine-sym outer="$HOSTILE" built "$program"
	traced -- "./$program"
}

HOSTILE=$'</script><!--"\'&;\\\e[2J\n\xff'
