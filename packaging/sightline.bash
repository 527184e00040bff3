# shellcheck shell=bash
# Completion for sightline. Every choice comes from the command itself, so it is always current.

# _sightline_choices PROGRAM COMMAND PREVIOUS WORD
_sightline_choices() {
	if [ -z "$2" ] || [ "$3" = help ]; then
		"$1" --help | awk '/^  [a-z]/ { print $1 }'
	elif [[ $3 == "$2" && ($2 == mem || $2 == c2c) && $4 != -* ]]; then
		printf '%s\n' record report
	elif [ "$3" = --board ]; then
		# Refusing a board, it names those that there are.
		"$1" topology --board '?' 2>&1 | sed 's/.* one of //; s/, or .*//; s/,//g'
	elif [[ $2 == export && ($3 == --format || $3 == -f) ]]; then
		"$1" export --help | awk '/^  [a-z]/ { print $1 }'
	elif [[ $4 == -* ]]; then
		"$1" "$2" --help | sed -En 's/^  (-.,|   ) (--[a-z0-9-]+).*/\2/p'
	fi 2>/dev/null
}

_sightline() {
	local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=
	[ "$COMP_CWORD" = 1 ] || command=${COMP_WORDS[1]}
	# Bash makes three words of --board=quad.
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}

	if [ "$previous" = -- ]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
		compopt -o filenames
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$(_sightline_choices "$program" "$command" "$previous" "$word")" -- "$word")
	fi
}

complete -o default -o bashdefault -F _sightline sightline
