# shellcheck shell=bash
# From a trace to pictures.

heading "export, sqlite3"
record sqlite3 "$(workload sqlite3)"
measure flamegraph "sightline export --format flamegraph -o flame.svg sqlite3.data" \
	opencsd "$TOOLS/opencsd-judge --count sqlite3.data"
faster "flamegraph, against OpenCSD only counting" flamegraph opencsd 15

heading "export --format html, a billion instructions"
record sqlite3 "$(workload sqlite3 3)"
note capture "$(sightline report --json sqlite3.data | jq '.instructions / 1e6 | round') M instructions"
note memory "$(peak_memory "sightline export --format html -o report.html sqlite3.data") MB; the target is under 500"
note page "$(($(stat -c %s report.html) / 1000000)) MB; the target is under 20"
