# shellcheck shell=bash
# Completion for sightline. Commands and options come from --help, so they are always current.

_sightline() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
	local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]}

	if [ "$COMP_CWORD" = 1 ]; then
		choices=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		return
	elif [ "$previous" = --board ]; then
		choices="host quad juno etb per-core-etr armv9 mixed server"
	elif [[ $word == -* ]]; then
		choices=$("$program" "$command" --help 2>/dev/null | sed -En 's/^  (-.,|   ) (--[a-z0-9-]+).*/\2/p')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -o bashdefault -F _sightline sightline
