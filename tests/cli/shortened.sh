# shellcheck shell=bash
# A file that is shortened while it is read gives an error, and no signal.

# record_loop ROUNDS [OPTION...]: traces ./prog. Ten million rounds take several megabytes.
record_loop() {
	cat >prog.c <<-END
		__attribute__((noinline)) void step(void) { __asm__(""); }
		int main(void) { for (int i = 0; i < $1; i++) step(); }
	END
	aarch64-linux-gnu-gcc -O1 -g -static -o prog prog.c
	sightline trace -q --board quad "${@:2}" -- ./prog
}

# cut_under FILE SIZE COMMAND...: the command is held up by its output while the file is cut.
cut_under() {
	local status=0
	"${@:3}" 2>err | { head -c 1 >/dev/null && truncate -s "$2" "$1" && cat >/dev/null; } || status=$?
	assert_equal "$status" 1
	assert_has err "^sightline: (.*/)?$1 was shortened while it was being read"
}

test_the_command_names_a_capture_that_is_shortened() {
	record_loop 1000000
	cp perf.data whole.data
	cut_under perf.data 9000 sightline dump --ranges
	cp whole.data perf.data
	cut_under perf.data 0 sightline export --format bundle -o -
	# This leaves zeroes in the last page, and raises no signal.
	cp whole.data perf.data
	cut_under perf.data $(($(stat -c %s perf.data) - 1)) sightline dump --packets
}

test_the_command_names_a_program_or_buffer_that_is_shortened() {
	record_loop 1000000
	sightline export --format snapshot -o whole
	cp -r whole snap
	cut_under snap/sink_0.bin 0 sightline dump --ranges snap
	cut_under "$(echo whole/*-prog)" 0 sightline dump --ranges whole
}

# The library leaves the trace of a large file where it is, so these are large.
make_large_captures() {
	record_loop 3000000
	(($(stat -c %s perf.data) > 2000000))
	sightline export --format bundle -o bundle.tar
	sightline export --format snapshot -o snap
}

test_the_library_reads_large_captures_as_the_command_does() {
	local capture size
	make_large_captures
	size=$(stat -c %s perf.data)
	head -c $((size * 3 / 4)) perf.data >cut.data
	cp perf.data damaged.data
	# The size of a record of trace, so that it takes in what follows.
	printf '\377\377' | dd of=damaged.data bs=1 conv=notrunc status=none \
		seek=$((0x$(sightline dump | awk '$2 == "AUXTRACE" && !n++ { sub(/^0x/, "", $1); print $1 }') + 8))
	for capture in perf.data bundle.tar snap cut.data damaged.data; do
		"$TOOLS/shorten-reader" $capture >ours
		assert_equal "$capture $(cut -d ' ' -f 1 ours)" "$capture $(sightline report --json $capture 2>err | jq .instructions)"
		# What comes through a pipe is copied whole.
		[ -d $capture ] || "$TOOLS/shorten-reader" - <$capture | cmp - ours
	done
}

# fails_in_library CAPTURE FILE: whenever the file is cut.
fails_in_library() {
	local when
	cp "$2" whole
	for when in opened ranges; do
		assert_refuses 1 "$2 was shortened while it was being read" "$TOOLS/shorten-reader" "$1" "$2" 3000 $when
		cp whole "$2"
	done
}

test_the_library_names_a_file_that_is_shortened() {
	make_large_captures
	fails_in_library perf.data perf.data
	fails_in_library bundle.tar bundle.tar
	fails_in_library snap snap/sink_0.bin
	fails_in_library snap "$(echo snap/*-prog)"
	record_loop 1000
	fails_in_library perf.data perf.data
}

test_the_library_survives_a_cut_at_any_moment() {
	local delay status
	record_loop 3000000
	for delay in 0 50 100 200 400 800 1600 3200 6400 12800; do
		cp perf.data copy.data
		status=0
		"$TOOLS/shorten-reader" copy.data copy.data 5000 $delay >out 2>err || status=$?
		((status <= 1)) || fail "exit $status after $delay us: $(cat err)"
	done
}
