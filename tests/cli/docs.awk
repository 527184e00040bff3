# Cuts a page of the manual into its commands: awk -v into=FOLDER -f docs.awk PAGE
#
# Command N goes to FOLDER/N.command, and the output that the page shows for it to FOLDER/N.sample.
# FOLDER/steps gets "N HOW", where HOW is quick, slow or never, and FOLDER/prose the other lines.
# A command that is shown in any other way is a complaint on stderr, and the status is then 1.

function complain(what) {
	print FILENAME ":" FNR ": " what >"/dev/stderr"
	failed = 1
}

function add_to_command(text) {
	print text >(into "/" count ".command")
	continued = text ~ /(\\|\|)$/
}

BEGIN {
	printf "" >(into "/steps")
	printf "" >(into "/prose")
}

/^ *```/ && !fence {
	fence = $1 == "```" ? "```text" : $1
	how = previous == "<!-- slow -->" ? "slow" : previous ~ /^<!-- not run: .+ -->$/ ? "never" : "quick"
	if (fence ~ /^```(sh|bash|shell|zsh)/)
		complain("commands go in a console block, after \"$ \"")
	started = continued = 0
	next
}

/^ *```$/ {
	fence = previous = ""
	next
}

fence == "```console" {
	if (continued) {
		add_to_command($0)
	} else if (/^\$ /) {
		print ++count, how >(into "/steps")
		printf "" >(into "/" count ".sample")
		add_to_command(substr($0, 3))
		started = 1
	} else if (!started || (how == "never" && NF)) {
		complain("this is neither a command, after \"$ \", nor the output of one that is run")
	} else {
		print >(into "/" count ".sample")
	}
	next
}

fence {
	if (/^[ \t]*(\$|sudo|make|cmake|ctest|cc|dtc|perf|(build\/)?sightline) [^ ]/)
		complain("commands go in a console block, after \"$ \"")
	next
}

{
	if (/^(    |\t)/ && previous == "")
		complain("an indented block is never run; use a console or a text block")
	print >(into "/prose")
	previous = $0
}

END { exit failed }
