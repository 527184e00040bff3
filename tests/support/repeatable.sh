# shellcheck shell=bash
# Real programs whose runs differ, for the tests and the benchmark of --repeatable.

# shellcheck disable=SC2034 # Its users are other files.
UNSTEADY_PROGRAMS=(python lua jq raytracer xz go pipeline)

# unsteady_program NAME [SCALE]: sets $program to the last of sightline's arguments. It may build something here.
unsteady_program() {
	local scale=${2:-1} root
	case $1 in
	python | lua | pipeline) root=$("$SOURCE/scripts/outside" workloads) || return ;;
	jq | xz) root=$("$SOURCE/scripts/outside" filters) || return ;;
	esac
	case $1 in
	python) program=(python3 -S -c "words = {str(i) for i in range($scale * 1000)}
print(list({word: len(word) for word in words})[:3])") ;;
	lua) program=(lua5.4 -e "t = {} for i = 1, $scale * 2000 do t['k' .. i] = math.random(99) end print(next(t))") ;;
	jq) program=(jq -n "[range($scale * 200) | {key: tostring, value: now}] | from_entries | add") ;;
	raytracer) program=("$BUILD/examples/raytracer") ;;
	xz)
		seq $((scale * 8000)) >numbers
		program=(xz -T4 -0 --block-size=8KiB -c numbers) ;;
	go)
		GOARCH=arm64 GOCACHE=${SIGHTLINE_CACHE:-$HOME/.cache/sightline}/go GOFLAGS='' go build -o channels "$SOURCE/tests/programs/channels.go"
		program=(./channels) ;;
	pipeline) program=(dash -c "PATH=/usr/bin:/bin; seq $((scale * 15000)) | shuf | tail -n 2000 | gzip -1 | md5sum") ;;
	esac
	program=(--board quad ${root:+--sysroot "$root"} -- "${program[@]}")
}
