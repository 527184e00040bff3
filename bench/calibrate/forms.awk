# Reads instructions.tsv, and prints "ROW<tab>INSTRUCTION" for each way that a row's name might be
# written in assembly, the likeliest first. The assembler then picks among them.
#
# In an instruction, D is the number of its result. N is a source that can depend on the result, A is
# an accumulator, and M is a source that never changes. Z is an index that is always 0, and x10
# points to zeroes. So do B, which in a chain is the same register as C, and R, which is one of four.

function offer(ways,    way, count, i) {
	count = split(ways, way, "|")
	for (i = 1; i <= count; i++)
		print NR "\t" op " " way[i]
}

function said(pattern) { return note ~ pattern }
function first_number() { return match(note, /[0-9]+/) ? substr(note, RSTART, RLENGTH) : 0 }

function address(    offset) {
	offset = said("ofs = 16") ? 16 : 0
	if (said("literal")) return "."
	if (said("^reg")) return "[x10, xZ" (said("<<3") ? ", lsl 3]" : "]")
	if (said("pre")) return "[xR, " offset "]!"
	return said("post") ? "[xR], " offset : "[x10, " offset "]"
}

function list(count, type) { return "{vD." type "-v(D+" count - 1 ")." type "}" }

function access(    count, bank, data) {
	if (op ~ /^(ld|st)[1-4]/) {
		count = op ~ /1$/ && said("multi; ") ? first_number() : substr(op, 3, 1)
		return offer(said("single") ? list(count, size) "[1], [x10]" : list(count, full[size]) ", [x10]")
	}
	bank = size ? size : said("^w") || op ~ /[^s][bh]$/ ? "w" : "x"
	data = bank "D, " (op ~ /^(ld|st)n?p/ ? bank "(D+1), " : "")
	# As on the real cores, an ADD turns what is too short for a pointer into the next address.
	if ((op ~ /^ld.*([bh]|sw)$/ || op == "ldp" && bank == "w") && said("ofs"))
		return offer(data "[xB, " first_number() "]; add xC, xD, x10")
	offer(data address())
}

function scalar(    shift) {
	if (op == "rev") op = note
	if (op ~ /^adr/) return offer("xD, .")
	if (said("clearing")) return offer("xD, xN, xN")
	if (op ~ /^mov/ && match(note, /0x.*/)) return offer("xD, " substr(note, RSTART) "|xD, 1, lsl 16")
	if (op ~ /^ccm/) return offer(said("imm") ? "xM, 1, 0, eq" : "xM, xM, 0, eq")
	if (op == "tst") return offer(said("imm") ? "xM, 1" : said("<<") ? "xM, xM, lsl 2" : "xM, xM")
	if (op ~ /^set|rmif/) return offer("wM|xM, 0, 1")
	if (said("reg(<<|>>)")) {
		shift = said("<<") ? "lsl " : said("signed") ? "asr " : said("rotate") ? "ror " : "lsr "
		return offer("xD, xN, xM, " shift first_number() "|xD, xN, " shift first_number())
	}
	if (said("imm")) return offer(said("<<12") ? "xD, xN, 4096" : "xD, xN, 8|xD, xN, xM, 8")
	offer("xD, xN, xM, xA|xD, wN, wM, xA|xD, xN, xM|xD, wN, wM|wD, wN, xM|xD, xN, xM, eq|xD, xN, eq")
	offer("xD, eq|xD, xN, 4, 8|xD, 4, 8|xD, xN|xD, wN|wD, wN|")
}

function crypto() {
	offer("vD.16b, vN.16b|qD, sN, vM.4s|qD, qN, vM.4s|qD, qN, vM.2d|sD, sN|vD.4s, vN.4s, vM.4s")
	offer("vD.4s, vN.4s|vD.2d, vN.2d, vM.2d|vD.2d, vN.2d|vD.4s, vN.4s, vM.s[0]|vD.4s, vN.4s, vM.4s, vA.4s")
}

# Each of @shapes is a word of letters, one for each operand. F is a full vector of the row's
# elements and H a half; W is a full one of wider ones; f and h are those of narrower ones.
function vectors(shapes, tail,    shape, count, i, j, text, type) {
	type["F"] = full[size]; type["H"] = half[size]; type["W"] = full[wider[size]]
	type["f"] = full[narrower[size]]; type["h"] = half[narrower[size]]
	count = split(shapes, shape, " ")
	for (i = 1; i <= count; i++) {
		for (j = 1; j <= length(shape[i]); j++)
			text = (j > 1 ? text ", v" : "v") substr("DNMA", j, 1) "." type[substr(shape[i], j, 1)]
		offer(text tail)
	}
}

function floats(    d, n, m) {
	d = size "D, "; n = size "N"; m = ", " size "M"
	if (op ~ /^fc?cmpe?$/) return offer(size "M" (said("zero") ? ", 0.0" : m) "|" size "M" m ", 0, eq")
	if (said("zero")) return offer(d n ", 0")
	if (said("-> reg")) return offer("xD, " size "M")
	if (op == "scvtf") return offer(d "xM" (said(">>") ? ", 2" : ""))
	offer(d n m ", " size "A|" d n m "|" d n m ", eq|" d n "|" narrower[size] "D, " n)
	offer(d "vN.2" size "|" d "vN." full[size] "|" wider[size] "D, vN." full[size])
}

function round_trip(    element, general) {
	element = "vD." size "[" first_number() "]"
	general = size == "d" ? "xD" : "wD"
	if (op == "fmov") return offer("xD, dD; fmov dD, xD")
	offer((op == "smov" ? "xD" : general) ", " element "; ins " element ", " general)
}

function vector(    turn) {
	turn = said("deg") ? ", 90" : ""
	if (said("<->")) return round_trip()
	if (said("^scl")) return floats()
	if (said("clearing")) return offer("vD.16b, vN.16b, vN.16b")
	if (op == "dup") return offer("vD." full[size] (said("elem") ? ", wM|vD.2d, xM" : ", vN." size "[0]"))
	if (op ~ /^(movi|mvni)$/) return vectors("F", ", " substr(note, 1, 4) (said("<<") ? ", lsl 8" : ""))
	if (op ~ /dot$/) return offer("vD.4s, vN.16b, vM." (said("elem") ? "4b[0]" : "16b"))
	if (op ~ /^fml[as]l/) return offer("vD.4s, vN.4h, vM.4h")
	if (said("elem")) return vectors("FF WH WF", ", vM." size "[0]" turn)
	if (op ~ /^shll/) return vectors("WH WF", ", " first_number())
	if (said("zero")) vectors("FF", ", 0")
	else if (said("imm|<<|>>") && !said("^reg")) vectors("FF WH WF hF fF FFF F", ", 2")
	else vectors("FFFF FFF WHH WFF FFh FFf hFF fFF FF WF WH hF fF", turn)
	vectors("F FFF", ", 2")
	floats()
}

function convert(    from, to) {
	from = substr(note, 1, 1); to = substr(note, length(note))
	if (op == "fcvt") return offer(to "D, " from "N")
	size = from ? from : "d"
	vectors("WH WF hF fF")
	offer("wD, dM")
}

BEGIN {
	FS = "\t"
	split("b h s d q", sizes, " "); split("16b 8h 4s 2d 1q", fulls, " "); split("8b 4h 2s 1d", halves, " ")
	for (i = 1; i <= 5; i++) {
		full[sizes[i]] = fulls[i]; half[sizes[i]] = halves[i]
		wider[sizes[i]] = sizes[i + 1]; narrower[sizes[i]] = sizes[i - 1]
	}
}

# These time sequences, or the addresses' alignment, rather than a form.
NR == 1 || $1 ~ /Branch|store-to-load/ || $2 ~ /unaligned|cross-|ptr fwd|chain/ { next }

{
	note = match($2, /\(.*\)/) ? substr($2, RSTART + 1, RLENGTH - 2) : ""
	split($2, word, " "); split(word[1], part, ".")
	op = part[1]; size = said("^v.b ->") ? "b" : part[2]
	if ($1 ~ /load|store/) access()
	else if ($1 ~ /Atomic/) offer("xD, xM, [x10]|wD, wM, [x10]|x0, x1, x2, x3, [x10]")
	else if (op ~ /^tb[lx]$/) offer("vD.16b, {v0.16b-v" first_number() - 1 ".16b}, vN.16b")
	else if (size) vector()
	else if ($1 ~ /convert/) convert()
	else if ($1 ~ /crypto/ && op !~ /^crc/) crypto()
	else scalar()
}
