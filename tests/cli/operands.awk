# awk -f operands.awk OURS THEIRS: prints each instruction whose registers we see otherwise than LLVM.
# OURS is from the tool "operands", and THEIRS from llvm-mc --show-inst --show-encoding.

function register(text) {
	if (text ~ /^w?sp$/) return "sp"
	if (text !~ /^[xwbhsdqvzp][0-9]+$/) return ""
	return (text ~ /^[xw]/ ? "x" : text ~ /^p/ ? "p" : "v") substr(text, 2)
}

function differs(ours, theirs,    list, count, i, seen, name) {
	count = split(ours, list, " ")
	for (i = 1; i <= count; i++) {
		if (!(list[i] in theirs)) return 1
		seen[list[i]]
	}
	for (name in theirs)
		if (name != "" && !(name in seen)) return 1
}

# How many registers at the start of the text are results.
function results(listed) {
	if (op ~ /^(st[lx]*x[rp][bh]?|cas.*)$/) return 1
	if (op ~ /^(st|prf|cb|tbn?z|bl?r|ret|f?ccm|fcmpe?$|msr|sys$|dc$|ic$|rmif|setf|ptest)/) return 0
	return op ~ /^ld(n|a?x)?p/ ? 2 : op ~ /^ld[1-4]r?$/ ? listed : 1
}

function judge(    word, count, i, name, written, reads, writes, listed, base) {
	# LLVM sets the bits that an instruction ignores, and so may show another opcode.
	if (!(opcode in our_reads) || op == "hint") return
	match(text, /\{.*\}/)
	listed = split(substr(text, RSTART, RLENGTH), word, ",")
	written = results(listed)
	base = match(text, /\[[xs][0-9p]+/) ? register(substr(text, RSTART + 1, RLENGTH - 1)) : ""
	count = split(text, word, /[^a-z0-9_.]+/)
	for (i = 1; i <= count; i++) {
		sub(/\..*/, "", word[i])
		name = register(word[i])
		if (name == "" && word[i] !~ /^[xw]zr$/) continue
		if (op ~ /^(swp|ld(add|clr|eor|set|[su]m(ax|in)))/ ? i == 2 : written-- > 0) {
			writes[name]
			# LLVM lists a result again, among the sources, if it is one too.
			if (tied && op !~ /^ld[nax]*p/) reads[name]
		} else if (!(updates_base && text ~ /, x[0-9]+$/ && i == count)) {
			reads[name] # The model leaves out a register that only moves the base.
		}
	}
	if (text ~ /^v[0-9]+\.d\[1\], x/) reads[word[1]] # FMOV keeps the lower half.
	if (updates_base) writes[base]
	if (op ~ /^bl/ || op ~ /^(pac|aut)i[ab](sp|z)$/) writes["x30"]
	if (op ~ /^(ret(a[ab])?|(pac|aut)i[ab](sp|z))$/ && text == "") reads["x30"]
	if (op ~ /^((add|sub|and|bic|adc|sbc)s|f?ccm.*|fcmpe?|rmif|setf.*|cfinv)$/) writes["flags"]
	if (op ~ /^(bc?\..*|f?csel|cs(inc|inv|neg)|f?ccm.*|(adc|sbc)s?|rmif|setf.*|cfinv)$/) reads["flags"]
	judged++
	if (differs(our_reads[opcode], reads) || differs(our_writes[opcode], writes))
		print op, text, "(" opcode "): we read" our_reads[opcode], "and write" our_writes[opcode]
}

BEGIN { FS = "\t" }
NR == FNR { our_reads[$1] = $2; our_writes[$1] = $3; next }

/encoding: / {
	if (op) judge()
	split(substr($0, index($0, "encoding: [") + 11), byte, /0x|,|\]/)
	opcode = byte[8] byte[6] byte[4] byte[2]
	sub(/ *\/\/.*/, "")
	op = $2; text = $3; tied = first = 0
	updates_base = text ~ /\]!|\[[xs][0-9p]+\], /
	sub(/^\{ */, "{", text)
}

match($0, /Reg:[0-9]+/) {
	number = substr($0, RSTART + 4, RLENGTH - 4)
	if (first == updates_base) result = number
	else if (first > updates_base && number == result) tied = 1
	first++
}

END { judge(); print judged >"judged" }
