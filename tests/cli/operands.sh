# shellcheck shell=bash
# The registers that the timing model takes each instruction to read and write, judged by LLVM.

# disagreements: takes opcodes on stdin.
disagreements() {
	sort -u | tee opcodes | "$TOOLS/operands" >ours
	sed -E 's/(..)(..)(..)(..)/0x\4 0x\3 0x\2 0x\1/' opcodes |
		llvm-mc --disassemble --triple=aarch64 --mattr=+v8.6a,+crypto,+sha3,+sm4,+fp16fml \
			-M no-aliases --show-inst --show-encoding >theirs 2>/dev/null
	awk -f "$SOURCE/tests/cli/operands.awk" ours theirs
}

test_the_c_library_agrees() {
	aarch64-linux-gnu-objdump -d -j .text "$(aarch64-linux-gnu-gcc -print-file-name=libc.so.6)" |
		awk -F '\t' '/^ +[0-9a-f]+:/ && NR % 8 == 0 { print substr($2, 1, 8) }' | disagreements >wrong
	assert_lacks wrong .
	[ "$(<judged)" -gt 10000 ] || fail "only $(<judged) instructions were judged"
}

# Of a pair or list that is both read and written, the model reads only the first register. It takes
# a bit of BFMLAL's index for one of its register. A load of one register twice is unpredictable.
test_random_opcodes_agree() {
	awk 'BEGIN { srand(1); while (n++ < 50000) printf "%04x%04x\n", rand() * 65536, rand() * 65536 }' |
		disagreements | awk '!/^(casp|ld[234] .*\}\[|bfmlal)/ && !(/^ld[nax]*p/ && $2 == $3)' >wrong
	assert_lacks wrong .
	[ "$(<judged)" -gt 10000 ] || fail "only $(<judged) instructions were judged"
}
