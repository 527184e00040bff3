#!/.sightline/busybox sh
# shellcheck shell=dash disable=SC2154,SC3045 # See ./command below; busybox has read -t.
# The guest's first process: mounts the shares, loads the drivers, runs the command, and reports.
# Its ports are those of relay.h. What it prints goes to the console.
export PATH=/.sightline/bin
/.sightline/busybox --install -s $PATH
cd /.sightline || exit
terminal=/dev/ttyS0

stop() {
	echo "$*"
	poweroff -f
}

# share TAG FOLDER OPTIONS
share() {
	mkdir -p "$2" 2>/dev/null &&
		mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

mount_system() {
	mkdir -p /proc /sys /dev /run /tmp /root
	mount -t proc proc /proc
	mount -t sysfs sysfs /sys
	mount -t devtmpfs devtmpfs /dev
	mkdir /dev/pts /dev/shm
	chmod 1777 /tmp /dev/shm
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	mount -t devpts devpts /dev/pts
	mount -t tracefs tracefs /sys/kernel/tracing
}

# The root's folders appear one by one, so that / stays writable and can hold mount points.
mount_root() {
	share root root ro,cache=loose ||
		stop "cannot mount the root; the kernel needs 9p over virtio, built in or among the root's modules for its release"
	for path in root/*; do
		name=${path#root}
		if [ -e "$name" ] || [ "$name" = /home ]; then
			continue
		elif [ -L "$path" ]; then
			cp -P "$path" "$name"
		elif [ -d "$path" ]; then
			mkdir "$name" && mount --bind "$path" "$name"
		fi
	done
	[ ! -e /bin/sh ] || return 0
	# A root with no shell of its own gets busybox's programs too.
	real=$(realpath /bin)
	[ "$real" != /bin ] || real=/.sightline/root/bin
	umount /bin 2>/dev/null
	[ -L /bin ] && rm /bin
	mkdir -p /bin
	# By the root's path if it can be, at which a report looks for the code.
	busybox=/usr/bin/busybox
	mount --bind /.sightline/busybox $busybox 2>/dev/null || busybox=/.sightline/busybox
	$busybox --install -s /bin
	[ ! -d "$real" ] || ln -sf "$real"/* /bin
}

# signal_session SIGNAL. The command has a session of its own, so nothing of it is in ours, which is 0.
signal_session() {
	name=$1
	for process in /proc/[0-9]*; do
		read -r line <"$process/stat" || continue
		# shellcheck disable=SC2086 # The fields after the name.
		set -- ${line##*) }
		[ "$4" = 0 ] || kill "-$name" "${process#/proc/}"
	done 2>/dev/null
}

# The host's terminal has gone. perf would die of SIGHUP with its file unfinished, but not of these.
wind_down() {
	signal_session INT
	sleep 10
	signal_session TERM
	sleep 110
	signal_session KILL
}

# As from a terminal, SIGINT goes to the command's whole group.
pass_on() {
	until [ -s pids ]; do sleep 0.1; done
	read -r pid group <pids
	[ "$1" != INT ] || pid=-$group
	if [ "$1" = HUP ]; then
		wind_down &
	else
		kill "-$1" "$pid"
	fi
}

# The kernel may not outlive a bug for long, so a breach of a rule is named at once.
name_breaches() {
	[ -s exchange/breaches ] || return 0
	size=$(stat -c %s exchange/breaches)
	[ "$size" = "$(cat named 2>/dev/null)" ] || { ./names && echo "$size" >named; }
}

# Shows the host that the kernel is alive, and takes its signals.
keep_in_touch() {
	while echo alive; do
		read -r -t 1 signal && pass_on "$signal"
		name_breaches
	done
}

# relay NAME PORT: counts what it sends, so that the host knows when it has all of it.
relay() {
	tee "$2" <"$1" | wc -c >"$1.size"
}

# A kernel with no driver for the serial line has to do without a terminal.
open_terminal() {
	if stty -F $terminal >/dev/null; then
		exec 4<>$terminal
		stty 115200 rows "$rows" cols "$columns" <&4
		[ "$input" = terminal ] || stty -opost <&4
	else
		output='file'
		[ "$input" != terminal ] || input=device
	fi
}

# Programs ask what kind of file they have, so in, out and err are of the same kinds as the host's.
connect_input() {
	case $input in
	nothing) ln -s /dev/null in ;;
	terminal) ln -s $terminal in ;;
	device) ln -s "${ports}1" in ;;
	file) cat "${ports}1" >in || stop "the input does not fit in memory; send it through a pipe" ;;
	pipe) mkfifo in && { cat "${ports}1" >in & } ;;
	esac
}

connect_output() {
	echo 0 | tee out.size >err.size
	case $output in
	nothing) ln -s /dev/null out ;;
	terminal) ln -s $terminal out ;;
	pipe) mkfifo out && { relay out "${ports}2" & } ;;
	*) ln -s exchange/out out ;;
	esac
	[ -L out ] || relays=$!
	[ "$errors" != file ] || ln -s exchange/err err
	[ "$errors" = pipe ] || return 0
	mkfifo err
	relay err "${ports}3" &
	relays="$relays $!"
}

mount_system
hostname sightline-vm # Captures name their host.
for module in modules/*; do
	[ ! -f "$module" ] || insmod "$module"
done
[ ! -d /sys/kernel/config ] || mount -t configfs configfs /sys/kernel/config
mount_root

# Sets "$@" and the variables that initramfs.c writes.
# shellcheck source=/dev/null
. ./command
if [ "$folder" = / ] || ! share folder "$folder" cache=mmap; then
	folder=/run/folder
	share folder $folder cache=mmap || stop "cannot mount the current folder"
fi
[ -e /dev/rtc0 ] || date -s "@$now" >/dev/null # ACPI has no way to describe QEMU's clock.

ports=$(echo /dev/vport*p1)
ports=${ports%1}
[ -e "${ports}4" ] || stop "cannot reach the host; the kernel needs the virtio console"
[ -z "$tree" ] || share tree tree ro,cache=loose || stop "cannot mount the build tree"
share exchange exchange cache=none || stop "cannot mount the folder for the output"
exec 3<>"${ports}4"
[ "$output" != terminal ] || open_terminal
[ "$input" != terminal ] || echo keys >&3
keep_in_touch <&3 >&3 &
heart=$!
connect_input
connect_output
[ -z "$logs_bus" ] || ./names

(exec setsid sh session "$folder" "$term" "$@" 3>&- 4>&-)
status=$?

signal_session KILL
# shellcheck disable=SC2086
[ -z "$relays" ] || wait $relays
kill $heart
wait $heart 2>/dev/null
# Reading kallsyms takes a second, so the host gets it for its reports only if there is a new capture.
for capture in "$folder"/*.data; do
	# shellcheck disable=SC3013 # busybox has -nt.
	[ ! "$capture" -nt exchange/notes ] || cat /sys/kernel/notes >exchange/notes
done
if [ -n "$logs_bus" ] || [ -s exchange/notes ]; then ./names; else name_breaches; fi
# What Sightline has kept in here would end with the machine.
if [ -d /root/.cache/sightline/images ] && share images images cache=none; then
	cp -a /root/.cache/sightline/images/* images 2>/dev/null # Owners cannot always be kept.
fi
sync
echo "exit $status $(cat out.size) $(cat err.size) $(cat /proc/sys/kernel/tainted)" >&3
while read -r line <&3 && [ "$line" != end ]; do :; done
poweroff -f
