# shellcheck shell=bash
# The exports that are made from stacks, read by other people's programs.

# decode_with PROTO MESSAGE: every field must be known to the schema.
decode_with() {
	protoc --proto_path="$(dirname "$1")" --decode="$2" "$1" >decoded
	assert_lacks decoded '^ *[0-9]+[: ]'
}

test_pprof_has_the_stacks_by_its_own_schema() {
	traced -- "$GUESTS/requests"
	sightline export --format pprof -o profile.gz
	gunzip <profile.gz | decode_with /usr/share/gocode/src/github.com/google/pprof/proto/profile.proto \
		perftools.profiles.Profile
	assert_equal "$(awk '/^sample / { depth = n = 0 } /location_id/ { depth++ }
		/^  value:/ && ++n != 2 { sum[depth, n] += $2 }
		END { for (d = 1; d <= 3; d++) print d, sum[d, 1], d, sum[d, 3] }' decoded | xargs)" "1 309 1 1 2 704 2 100 3 8008 3 4"
	assert_has decoded 'string_table: "modelled_time"'
}

slow_test_pprof_itself_reads_the_profile() {
	GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$SIGHTLINE_CACHE/go GOFLAGS='' \
		go build -o pprof github.com/google/pprof
	traced -- "$GUESTS/requests"
	sightline export --format pprof -o profile.gz
	./pprof -top -symbolize=none profile.gz >out
	assert_has out '^ +704 .* 8712 .* serve$'
	sightline record --board quad -e instructions -c 100 -g -- "$GUESTS/requests"
	sightline export --format pprof -o profile.gz
	./pprof -top -symbolize=none -sample_index=1 profile.gz >out
	assert_has out '^ +8000 .* slow_path$'
	traced -- "$GUESTS/alike"
	sightline export --format pprof -o profile.gz
	./pprof -top -lines -nodefraction=0 -symbolize=none profile.gz >out
	assert_has out "^ +[0-9]+ .* 200[1-9]0 .* twice .*alike.cc:$(line_of alike.cc 'the second spin') \(inline\)$"
}

test_the_flame_graph_is_well_formed_and_keeps_names_as_text() {
	trace_hostile_program
	sightline export --format flamegraph -o flame.svg
	xmllint --xpath '//*[local-name() = "title"]/text()' flame.svg >titles
	assert_has titles "^all \($(jq .instructions report.json) instructions, 100.00%\)"
	assert_has titles "^&lt;/script&gt;.* \($(instructions_in "$(jq -r '.functions[].name | select(startswith("</"))' report.json)") instructions"
	assert_equal "$(xmllint --xpath 'count(//*[local-name() = "script"] | //comment())' flame.svg)" 0
}

test_a_failed_export_leaves_no_file() {
	traced -- "$GUESTS/requests"
	assert_refuses 1 'nothing in perf.data fits' sightline export --format html -o report.html --pid 1
	assert_refuses 2 'perfetto holds one capture' \
		sightline export --format perfetto -o trace.pftrace perf.data perf.data
	assert_equal "$(echo report.h* trace.*)" 'report.h* trace.*'
}

test_a_format_or_option_that_does_not_apply_is_named() {
	local option
	traced -- "$GUESTS/requests"
	assert_refuses 2 "no format 'flame'; give one of: html, flamegraph, .*snapshot" sightline export -f flame -o out
	for option in '--binary requests' '--gcc 11' '--autofdo 0.19' '--period 9' '--source-dir .' '--max-calls 9'; do
		# shellcheck disable=SC2086 # Two words.
		assert_exits 0 sightline export -f folded -o out.folded $option
		assert_has err " ${option% *} has no effect on the format folded"
	done
	assert_exits 0 sightline export -f bolt -o out.bolt --event cycles --binary requests
	assert_has err ' --event has no effect'
	assert_lacks err ' --binary'
}

test_several_captures_add_up() {
	traced -- "$GUESTS/requests"
	sightline export --format folded -o folded perf.data perf.data
	assert_has folded '^requests;_start;serve;slow_path 16016$'
}

test_a_picture_says_whether_all_or_some_captures_are_of_a_virtual_board() {
	traced -- "$GUESTS/requests"
	sightline export --format flamegraph -o all.svg perf.data perf.data
	assert_has all.svg ', on a virtual board'
	sightline export --format flamegraph -o some.svg "$SOURCE/tests/stored/snapshot-1" perf.data
	assert_has some.svg ', partly on a virtual board'
}

test_a_listing_says_why_it_has_no_disassembly() {
	traced -- "$GUESTS/requests"
	assert_exits 0 sightline annotate serve
	assert_lacks out libLLVM
	mv out whole
	mkdir broken
	touch broken/libLLVM-{14..17}.so.1 broken/libLLVM.so.{18..30}.1
	LD_LIBRARY_PATH=broken assert_exits 0 sightline annotate serve
	assert_has out 'cannot load libLLVM'
	assert_has whole '\<ret\>'
	assert_has out d65f03c0
}
