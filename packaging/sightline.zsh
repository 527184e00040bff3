#compdef sightline
# Commands and options come from --help, so they are always current.

local -a choices

if (( CURRENT == 2 )); then
	choices=(${(f)"$($words[1] --help | sed -En 's/^  ([a-z]+) +/\1:/p')"})
	_describe command choices
elif (( ${words[(i)--]} < CURRENT )); then
	local program=${words[(i)--]}
	shift $program words
	(( CURRENT -= program ))
	_normal
elif [[ $PREFIX == -* ]]; then
	choices=(${(f)"$($words[1] $words[2] --help | sed -En 's/^  (-.,|   ) (--[a-z0-9-]+) [^ ]* */\2:/p')"})
	_describe option choices
else
	_files
fi
