#!/.sightline/busybox sh
# shellcheck shell=dash
# Stands in front of the guest's rmmod and modprobe, to keep the names of what they unload.
name=${0##*/}
program=$(PATH=${PATH#/.sightline/first:} which "$name") || exit 127

case "$name $* " in
rmmod* | *" --remove "* | *" -r"* | *" -"[a-z]"r"*) exec /.sightline/names "$program" "$@" ;;
*) exec "$program" "$@" ;;
esac
