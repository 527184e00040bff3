# shellcheck shell=sh
# Runs in the guest: says what its input, output and errors are.
for stream in /proc/$$/fd/0 /proc/$$/fd/1 /proc/$$/fd/2; do
	kind=device
	[ ! -t "${stream##*/}" ] || kind=terminal
	[ ! -p "$stream" ] || kind=pipe
	[ ! -f "$stream" ] || kind='file'
	kinds="$kinds${kinds:+ }$kind"
done
echo "$kinds" >&2
