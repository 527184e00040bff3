# shellcheck shell=sh
# What the scripts that run in the guest share.
set -e
# Trace that spans an exec is misread if the two programs' libraries happen to overlap.
sysctl -qw vm.mmap_rnd_bits=32

# note NAME COMMAND...: keeps what it says, and its status, in NAME.txt.
note() {
	name=$1 status=0
	shift
	"$@" >"$name.txt" 2>&1 || status=$?
	echo "status $status" >>"$name.txt"
}

# trace NAME OPTION...: into NAME.data.
trace() {
	name=$1
	shift
	note "$name" ./sightline trace --board host -o "$name.data" "$@"
	[ $status = 0 ] || { cat "$name.txt" >&2 && exit 1; }
}

# logged NAME COMMAND...: the bus log is in this folder, so the command's part can be cut out.
logged() {
	part=$1.log before=$(wc -l <bus.log)
	shift
	"$@"
	tail -n +$((before + 1)) bus.log >"$part"
}
