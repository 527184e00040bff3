#!/.sightline/busybox sh
# shellcheck shell=dash
# The guest's first process: mounts the shares, loads the drivers, runs the command, and reports.
# Its ports are those of relay.h. What it prints goes to the console.
export PATH=/.sightline/bin
/.sightline/busybox --install -s $PATH
cd /.sightline || exit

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
	share root root ro,cache=loose || stop "cannot mount the root; the kernel needs 9p over virtio"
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
	/.sightline/busybox --install -s /bin
	[ ! -d "$real" ] || ln -sf "$real"/* /bin
}

# Shows the host that the kernel is alive, and passes on its signals.
# shellcheck disable=SC3045 # Busybox has read -t.
keep_in_touch() {
	while echo alive; do
		read -r -t 1 signal && kill "-$signal" "$(cat pid)"
	done
}

# relay NAME PORT: counts what it sends, so that the host knows when it has all of it.
relay() {
	tee "$2" <"$1" | wc -c >"$1.size"
}

# The command has a session of its own, so what it leaves behind is not in ours, which is 0.
kill_leftovers() {
	for process in /proc/[0-9]*; do
		read -r line <"$process/stat" || continue
		# shellcheck disable=SC2086 # The fields after the name.
		set -- ${line##*) }
		[ "$4" = 0 ] || kill -KILL "${process#/proc/}"
	done 2>/dev/null
}

# Runs in a new shell. Busybox would prefer its own programs to the root's, given only a name.
# shellcheck disable=SC2016
launch='echo $$ >/.sightline/pid
cd "$1" && shift
export HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
case $1 in */*) ;; *) found=$(which -- "$1") && shift && set -- "$found" "$@" ;; esac
exec "$@"'

mount_system
for module in modules/*; do
	[ ! -f "$module" ] || insmod "$module"
done
mount_root

# Sets $folder and "$@".
# shellcheck source=/dev/null
. ./command
# shellcheck disable=SC2154
if [ "$folder" = / ] || ! share folder "$folder" cache=mmap; then
	folder=/run/folder
	share folder $folder cache=mmap || stop "cannot mount the current folder"
fi

ports=$(echo /dev/vport*p1)
ports=${ports%1}
[ -e "${ports}4" ] || stop "cannot reach the host; the kernel needs the virtio console"
exec 3<>"${ports}4"
mkfifo in out err
keep_in_touch <&3 >&3 &
heart=$!
cat "${ports}1" >in &
relay out "${ports}2" &
relays=$!
relay err "${ports}3" &
relays="$relays $!"

(exec setsid sh -c "$launch" sightline "$folder" "$@" <in >out 2>err 3>&-)
status=$?

kill_leftovers
# shellcheck disable=SC2086
wait $relays
kill $heart
wait $heart 2>/dev/null
sync
echo "exit $status $(cat out.size) $(cat err.size)" >&3
while read -r line <&3 && [ "$line" != end ]; do :; done
poweroff -f
