# shellcheck shell=sh
# Runs in the guest: all that stock drivers do with the registers of whatever board this is.
set -e
cd /sys/bus/coresight/devices

record() {
	perf record -q -N -B --no-bpf-event -o /tmp/perf.data "$@"
}

cat ./*/mgmt/* ./*/trcidr/* ./*/funnel_ctrl >/dev/null 2>&1 || :
tracer=$(echo et[em]0)
for sink in */enable_sink; do
	sink=${sink%/*}
	case $sink in trbe*) continue ;; esac
	echo 1 >"$sink/enable_sink"
	if echo 1 >"$tracer/enable_source"; then
		cat "$sink"/mgmt/* "$tracer"/mgmt/* >/dev/null
		head -c 4096 "/dev/$sink" >/dev/null
		echo 0 >"$tracer/enable_source"
		echo "$sink"
	fi 2>/dev/null
	echo 0 >"$sink/enable_sink"
done
record -e cs_etm/cycacc/u -- true
echo 0 >/sys/devices/system/cpu/cpu1/online
echo 1 >/sys/devices/system/cpu/cpu1/online
