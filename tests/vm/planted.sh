# shellcheck shell=sh
# Runs in the guest: traces through each patched module in turn, and unloads it again.
cd /sys/bus/coresight/devices || exit

# try MODULE FILE SINK
try() {
	rmmod "$1"
	insmod "$OLDPWD/$2"
	sink=$(echo "$3"* | cut -d' ' -f1)
	echo 1 >"$sink/enable_sink"
	echo 1 >etm1/enable_source
	echo 0 >etm1/enable_source
	echo 0 >"$sink/enable_sink"
}

try coresight_etb10 stray-bit.ko etb
try coresight_tmc no-flush.ko tmc_etf
try coresight_tmc wrong-key.ko tmc_etr
echo "done"
