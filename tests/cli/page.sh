# shellcheck shell=bash
# The page and its server. tests/browser/use.js has the checks that need a browser.

# page NAME [OPTION...]: makes NAME.html of NAME.data.
page() {
	sightline export --format html -o "$1.html" "${@:2}" "$1.data" 2>err
}

make_pages() {
	local demo=$BUILD/examples/raytracer
	sightline trace -q --board quad --repeatable -o demo.data -- "$demo" >/dev/null
	sightline trace -q --board quad -o only.data --only light -- "$demo" >/dev/null
	sightline record -q --board quad -o sampled.data -g -e cycles,instructions,stall_backend -c 5003 -- "$demo" >/dev/null
	sightline trace -q --board quad -o earlier.data -- "$GUESTS/scenes" phases 20
	sightline trace -q --board quad -o cycles.data -e cs_etm/cycacc/ -- "$GUESTS/scenes" phases 30
	sightline trace -q --board quad -o alike.data -- "$GUESTS/alike" >/dev/null
	sightline mem record -q --board quad --repeatable -c 256 -o shared.data -- "$GUESTS/slow_data" false >/dev/null
	trace_hostile_program
	mv perf.data hostile.data
	for name in demo only sampled cycles alike shared hostile; do
		page $name
	done
	sightline export --format html -o few.html --max-calls 3000 demo.data
	sightline export --format html -o compared.html --no-inline --baseline earlier.data cycles.data
	sightline export --format html -o several.html earlier.data cycles.data
}

# in_browsers CHECK...
in_browsers() {
	local browser
	for browser in chromium firefox; do
		node "$SOURCE/tests/browser/use.js" $browser "$@"
	done
}

slow_test_the_page_is_one_connected_view_with_the_figures_of_the_command_line() {
	make_pages
	in_browsers address calls leftOut flame keyboard narrow windows \
		totals listing search range samples memory compared names markup served
}

slow_test_the_page_of_python_has_exact_shares_and_builds_few_rows() {
	local root
	root=$(outside workloads)
	sightline trace -q --board quad -o python.data --sysroot "$root" -- "$root/usr/bin/python3" -S -c \
		'sorted(str(i) for i in range(20000))'
	sightline export --format folded -o folded python.data
	assert_lacks folded 'unknown caller'
	page python
	in_browsers python
}

# serve OPTION...: starts view, and sets SERVER and ADDRESS.
serve() {
	mkfifo address
	setpriv --pdeathsig TERM sightline view "$@" >address 2>err &
	SERVER=$!
	read -r ADDRESS <address
	rm address
}

stop_serving() {
	kill "$SERVER"
	wait "$SERVER"
}

# assert_served STATUS ADDRESS [CURL_OPTION...]: leaves the reply in out.
assert_served() {
	assert_equal "$(curl -q -s --noproxy '*' --path-as-is -o out -w '%{http_code}' "${@:2}")" "$1"
}

test_view_serves_only_its_page_and_only_to_whoever_has_its_address() {
	local port first
	traced -- "$GUESTS/scenes" phases 10
	serve
	[[ $ADDRESS =~ ^http://127\.0\.0\.1:([0-9]+)/[0-9a-f]{32}/$ ]] || fail "the address is $ADDRESS"
	port=${BASH_REMATCH[1]} first=$ADDRESS
	assert_served 200 "$ADDRESS"
	assert_has out '>\["isServed",true\]'
	assert_served 200 "$ADDRESS" -H 'Host: localhost:1'
	assert_equal "$(awk -v port="$(printf :%04X "$port")" '$4 == "0A" && $2 ~ port "$" { print $2 }' /proc/net/tcp)" \
		"$(printf 0100007F:%04X "$port")"

	for host in example.com "localhost.example.com:$port" "127.0.0.1:$port.example.com" ''; do
		assert_served 403 "$ADDRESS" -H "Host:$host"
	done
	for address in "${ADDRESS%/*/}/" "${ADDRESS%?/}x/" "${ADDRESS%/*/}/answer"; do
		assert_served 403 "$address"
		assert_lacks out scenes
	done
	assert_served 404 "${ADDRESS}perf.data"
	assert_served 404 "$ADDRESS../perf.data"
	assert_served 405 "$ADDRESS" -X DELETE
	for question in sheet=1 thread=2 function=99999 'from=5&until=5' from=x until=-1; do
		assert_served 400 "${ADDRESS}answer?$question"
	done
	assert_served 200 "${ADDRESS}answer?from=18446744073709551614&until=18446744073709551615"
	assert_served 200 "${ADDRESS}answer?from=0&until=100&thread=1"
	assert_has out '^\["path",\[0'

	assert_refuses 1 "cannot listen on port $port: .*leave out --port" sightline view --port "$port"
	stop_serving
	serve
	[ "${ADDRESS: -33}" != "${first: -33}" ] || fail 'the token is the same again'
	stop_serving
	assert_refuses 2 'view serves one capture' sightline view perf.data perf.data
	assert_refuses 2 'is not a port' sightline view --port 65536
}

test_a_page_and_a_servers_answers_name_only_what_was_selected() {
	local until
	traced -- "$GUESTS/scenes" phases 1000
	until=$(sightline calls --json inside | jq .slowest.start)
	sightline export --format html -o page.html --time ",$((until - 1))ns"
	grep '^\["functions"' page.html >names
	assert_has names '"before"'
	assert_lacks names '"after"'
	serve --time ",$((until - 1))ns"
	assert_served 200 "${ADDRESS}answer?from=$until&until=$((2 * until))"
	assert_has out '^\["cells",""\]'
	stop_serving
}

test_a_baseline_must_have_the_same_weight_and_is_never_replaced() {
	traced -- "$GUESTS/scenes" phases 10
	sightline record -q --board quad -o sampled.data -e instructions -c 100 -- "$GUESTS/scenes" phases 10
	assert_refuses 2 'sampled.data has no trace to compare with' sightline export -f html -o page --baseline sampled.data
	assert_refuses 1 'perf.data has no samples of instructions' sightline export -f html -o page --baseline perf.data sampled.data
	assert_refuses 2 'is being read' sightline export -f html -o sampled.data --baseline sampled.data
}
