# shellcheck shell=bash
# Stacks from trace, against the backtraces that programs take of themselves in point().

# traced_points LENGTH [OPTION...]: the callers, once for each call of mark(), which is that long.
traced_points() {
	assert_nothing_lost
	sightline export --trust --format folded -o folded "${@:2}"
	sed -E -n 's/_\[i\]//g; s/^[^;]*;(.*);(main\.)?mark ([0-9]+)$/\3 \1/p' folded |
		awk -v step="$1" '{ for (i = 0; i < $1; i += step) print substr($0, length($1) + 2) }'
}

# The last word of each name, without arguments: demanglers differ in the rest.
plain_names() {
	perl -pe '1 while s/<[^<>;]*>|\([^();]*\)//g; s/::h[0-9a-f]{16}\b//g; s/\$u7b\$/{/g; s/\$u7d\$/}/g; s/\.(cold|isra|constprop|part|llvm)[.0-9]*//g;
		s/ +(const)?(?=;|$)//g; s/[^;\n]*[: ]//g'
}

# printed_points PROGRAM <ADDRESSES: the same as names, outermost first. An address of 0 ends a stack.
printed_points() {
	local line
	while read -r line; do
		tr ' ' '\n' <<<"$line" | grep -v '^0xf\{15\}c$' | tac
		echo end
	done >addresses
	llvm-symbolizer --no-inlines --output-style=GNU --obj="$1" <addresses |
		awk '/^end$/ { print line; line = ""; n = 0; next } n++ % 2 == 0 { line = line (line ? ";" : "") $0 }'
}

# assert_own_backtraces PROGRAM LENGTH ARGUMENT...: from the first function that is not glibc's.
assert_own_backtraces() {
	local outer='s/^(.*;)?(main|start_thread|first_frame|\?\?);//'
	traced -- "./$1" "${@:3}"
	aarch64-linux-gnu-strip -g -o symbols "$1"
	printed_points symbols <out | plain_names | sed -E "$outer" | sort >wanted
	(($(wc -l <wanted) > 10))
	traced_points "$2" --no-inline | plain_names | sed -E "$outer" | sort | diff wanted -
}

slow_test_stacks_agree_with_a_cpp_programs_backtraces_however_it_switches_stacks() {
	local way
	aarch64-linux-gnu-g++ -O2 -freorder-blocks-and-partition -static -pthread -o backtraces \
		"$SOURCE/tests/programs/backtraces.cc"
	aarch64-linux-gnu-nm backtraces >names
	assert_has names ' catching.cold$'
	for way in 0 1 2; do
		assert_own_backtraces backtraces 1 $way
		assert_lacks folded 'unknown caller|\.cold'
	done
}

slow_test_stacks_agree_with_a_rust_programs_backtraces() {
	local rust
	rust=$(outside rust)
	"$rust/run" rustc --sysroot "$rust/usr" --target aarch64-unknown-linux-gnu -O \
		-C linker=aarch64-linux-gnu-gcc -C relocation-model=static -C target-feature=+crt-static \
		"$SOURCE/tests/programs/backtraces.rs"
	assert_own_backtraces backtraces 2
}

# Go shows the address that a goroutine will return to as its first frame.
slow_test_stacks_agree_with_a_go_programs_backtraces_on_any_number_of_threads() {
	local threads
	GOARCH=arm64 GOCACHE=$SIGHTLINE_CACHE/go GOFLAGS='' go build -ldflags='-s -w' -o backtraces \
		"$SOURCE/tests/programs/backtraces.go"
	for threads in 1 4; do
		GOMAXPROCS=$threads traced -- ./backtraces
		sed 's/^runtime.goexit;//' out | sort >wanted
		assert_equal "$(wc -l <wanted)" 61
		traced_points 1 | sort >found
		assert_equal "$(wc -l <found)" 61
		# The board's threads are in order only at system calls, which can leave a goroutine in doubt.
		assert_equal "$(comm -13 wanted found | grep -v '^\[unknown caller\];')" ""
		((threads > 1)) || diff wanted found
	done
}
