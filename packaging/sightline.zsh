#compdef sightline
# Every choice comes from the command itself, so it is always current.

local -a choices
local program=${~words[1]} previous=$words[CURRENT-1] dashes=${words[(i)--]}
local listed='s/^  ([a-z][a-z-]*) +/\1:/p'

if (( dashes < CURRENT )); then
	shift $dashes words
	(( CURRENT -= dashes ))
	_normal
	return
fi
compset -P '--[a-z-]##=' && previous=${IPREFIX%=}

if (( CURRENT == 2 )) || [[ $previous == help ]]; then
	choices=(${(f)"$($program --help 2>/dev/null | sed -En $listed)"})
	_describe command choices
elif [[ $previous == --board ]]; then
	# Refusing a board, it names those that there are.
	choices=($($program topology --board '?' 2>&1 | sed 's/.* one of //; s/, or .*//; s/,//g'))
	_describe board choices || _files
elif [[ $words[2] == export && $previous == (--format|-f) ]]; then
	choices=(${(f)"$($program export --help 2>/dev/null | sed -En $listed)"})
	_describe format choices
elif [[ $PREFIX == -* ]]; then
	choices=(${(f)"$($program $words[2] --help 2>/dev/null |
		sed -En 's/^  (-.,|   ) (--[a-z0-9-]+) ?[^ ]* */\2:/p')"})
	_describe option choices
else
	_files
fi
