# shellcheck shell=bash
# Merging profiles: ten times as many should take ten times as long, and no more memory.

quietly "$(on_board "trace --timing off -o fleet.data" "$(workload sqlite3)")"
quietly "sightline export --format profile -o one.profile fleet.data"
mkdir few many
for i in {1..1000}; do
	cp one.profile "many/$i.profile"
	((i > 100)) || cp one.profile "few/$i.profile"
done

heading "merging profiles of sqlite3, $(($(stat -c %s one.profile) / 1000)) kB each"
merge="sightline export --format profile -o merged.profile"
measure few "$merge few/*" many "$merge many/*"
costs "1,000 against 100" many few 11
for inputs in one.profile 'few/*' 'many/*'; do
	note "memory, $inputs" "$(peak_memory "$merge $inputs") MB"
done
rm -r few many
