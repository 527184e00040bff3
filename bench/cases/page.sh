# shellcheck shell=bash
# The page in Chromium: as a file, and from view on a large capture. VIEW_SCALE=1 makes that a small one.

in_chromium() {
	local label text
	node "$SOURCE/tests/browser/measure.js" "$@" | while IFS=$'\t' read -r label text; do
		note "$label" "$text"
	done
}

heading "the page of python3"
record python "$(printf '%q -S -c %q' "$ROOT/usr/bin/python3" 'sorted(str(i) for i in range(20000))')" '--timing on'
quietly "sightline export --format html -o python.html python.data"
note page "$(($(stat -c %s python.html) / 1000000)) MB"
in_chromium file python.html

heading "view, sqlite3"
record sqlite3 "$(workload sqlite3 "${VIEW_SCALE:-9}")"
note capture "$(megabytes sqlite3)"
in_chromium view sqlite3.data
