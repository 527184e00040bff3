# shellcheck shell=dash
# session FOLDER TERM COMMAND...: leads the command's session in the guest, and ends as it does.
folder=$1
[ -z "$2" ] || export TERM="$2"
shift 2

run() {
	read -r pid _ </proc/self/stat
	echo "$pid $$" >pids
	if [ -t 4 ]; then exec >&4; else exec >>out; fi
	if [ -e err ]; then exec 2>>err; else exec 2>&1; fi
	exec <in 4>&-
	cd "$folder" || exit
	export HOME=/root PATH="/.sightline/first:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH"
	# Given only a name, busybox would prefer its own program to the root's.
	if ! program=$(which -- "$1") && [ ! -e "$1" ]; then
		echo "sightline: the guest has no $1; copy it into this folder, or give --root" >&2
		exit 127
	fi
	program=${program:-$1}
	shift
	exec "$program" "$@"
}

trap : HUP INT QUIT TERM
[ ! -c out ] || exec 4<>out # A terminal becomes the session's own.
(run "$@")
status=$?

# The end of a session throws away what its terminal has not sent. A change of settings waits.
trap '' TTOU
[ ! -t 4 ] || stty clocal <&4
exit $status
