#!/.sightline/busybox sh
# shellcheck shell=dash disable=SC3060 # busybox has ${name//a/b}.
# Stands in front of the guest's rmmod and modprobe, to keep the names of what they unload. Neither
# an unpacked root nor a build tree has been through depmod, so for them it is modprobe itself.
name=${0##*/}
folder=/lib/modules/$(uname -r)
[ ! -d /.sightline/tree ] || folder=/.sightline/tree

fail() {
	[ -n "$quiet" ] || echo "modprobe: $*" >&2
	exit 1
}

# listed LIST MODULE: its path, less the suffix.
listed() {
	grep -Em 1 "(^|/)${2//[-_]/[-_]}\.k?o\$" "$folder/$1" 2>/dev/null | sed 's/\.k\?o$//' | grep .
}

file_of() {
	path=$(listed modules.order "$1") || return
	for file in "$folder/$path".ko*; do
		case $file in *.ko | *.xz | *.gz | *.zst) [ -f "$file" ] && echo "$file" && return ;; esac
	done
	return 1
}

needs_of() {
	case $1 in
	*.xz) xzcat "$1" ;;
	*.gz) zcat "$1" ;;
	*.zst) zstdcat "$1" ;;
	*) cat "$1" ;;
	esac | strings | sed -n 's/^depends=//p' | tr , ' '
}

is_loaded() {
	[ -e "/sys/module/${1//-/_}/initstate" ]
}

# load MODULE [PARAMETER...]
load() (
	! is_loaded "$1" && ! listed modules.builtin "$1" >/dev/null || exit 0
	file=$(file_of "$1") || fail "there is no module $1 in $folder"
	for needed in $(needs_of "$file"); do load "$needed" || exit; done
	shift
	insmod "$file" "$@"
)

# Also unloads what only it has needed.
unload() (
	is_loaded "$1" || exit 0
	/.sightline/first/rmmod "${1//-/_}" || exit
	file=$(file_of "$1") || exit 0
	for needed in $(needs_of "$file"); do
		[ "$(cat "/sys/module/${needed//-/_}/refcnt")" != 0 ] || unload "$needed"
	done 2>/dev/null
)

modprobe() {
	action=load quiet='' each=''
	while getopts aqrv option; do
		case $option in
		a) each=yes ;;
		q) quiet=yes ;;
		r) action=unload each=yes ;;
		v) ;;
		*) fail "with no modules.dep there are only -a, -q and -r; run depmod on the root" ;;
		esac
	done
	shift $((OPTIND - 1))
	[ $# -gt 0 ] || fail "name a module"
	[ -n "$each" ] || { load "$@"; return; }
	for module; do $action "$module" || return; done
}

case "$name $* " in
rmmod* | *" --remove "* | *" -r"* | *" -"[a-z]"r"*)
	[ -n "$SIGHTLINE_NAMED" ] || SIGHTLINE_NAMED=yes exec /.sightline/names "$0" "$@"
	;;
esac
if [ "$name" = modprobe ] && [ ! -e "$folder/modules.dep" ]; then
	modprobe "$@"
else
	program=$(PATH=${PATH#*/.sightline/first:} which "$name") || program=/.sightline/bin/${name%?}~
	exec "$program" "$@"
fi
