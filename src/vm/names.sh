#!/.sightline/busybox sh
# shellcheck shell=dash
# names [COMMAND...]: gives the host a copy of kallsyms, which also serves while COMMAND runs. See naming.h.
lock=/.sightline/naming names=/.sightline/exchange/names

until ln -s $$ $lock; do
	kill -0 "$(readlink $lock)" || rm -f $lock
	sleep 0.1
done 2>/dev/null
dd if=/proc/kallsyms bs=256k iflag=fullblock 2>/dev/null >>$names
"$@"
status=$?
echo . >>$names
# What COMMAND has unloaded must not name what comes in its place, so an empty copy follows.
[ $# = 0 ] || echo . >>$names
rm $lock
exit $status
