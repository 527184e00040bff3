/* The kinds of instruction that a core's file gives timings for. docs/timing.md describes them. */
#ifndef SL_ARCH_OP_KINDS_H
#define SL_ARCH_OP_KINDS_H

/* Those that reach memory come last: first the loads, then the stores. */
#define SL_OP_KINDS(X)                              \
	X(NOP, "nop")                               \
	X(ZERO, "zero")                             \
	X(MOVE, "move")                             \
	X(ALU, "alu")                               \
	X(ALU_FLAGS, "alu-flags")                   \
	X(ALU_CARRY, "alu-carry")                   \
	X(ALU_SCALED, "alu-scaled")                 \
	X(ALU_SHIFTED, "alu-shifted")               \
	X(LOGIC_SHIFTED, "logic-shifted")           \
	X(SHIFT, "shift")                           \
	X(SHIFT_REGISTER, "shift-register")         \
	X(INSERT, "insert")                         \
	X(SELECT, "select")                         \
	X(SELECT_INCREMENT, "select-increment")     \
	X(MULTIPLY_32, "multiply-32")               \
	X(MULTIPLY_64, "multiply-64")               \
	X(MULTIPLY_ADD_32, "multiply-add-32")       \
	X(MULTIPLY_ADD_64, "multiply-add-64")       \
	X(MULTIPLY_HIGH, "multiply-high")           \
	X(DIVIDE_32, "divide-32")                   \
	X(DIVIDE_64, "divide-64")                   \
	X(CRC, "crc")                               \
	X(AUTHENTICATE, "authenticate")             \
	X(BRANCH, "branch")                         \
	X(BRANCH_FUSED, "branch-after-compare")     \
	X(SYSTEM, "system")                         \
	X(BARRIER, "barrier")                       \
	X(SERIALIZE, "serialize")                   \
	X(WRITEBACK, "writeback")                   \
	X(TO_FLOAT, "to-float")                     \
	X(FROM_FLOAT, "from-float")                 \
	X(TO_VECTOR, "to-vector")                   \
	X(FROM_VECTOR, "from-vector")               \
	X(FLOAT_MOVE, "float-move")                 \
	X(FLOAT_ADD, "float-add")                   \
	X(FLOAT_MULTIPLY, "float-multiply")         \
	X(FLOAT_MULTIPLY_ADD, "float-multiply-add") \
	X(FLOAT_DIVIDE_32, "float-divide-32")       \
	X(FLOAT_DIVIDE_64, "float-divide-64")       \
	X(FLOAT_ROOT_32, "float-root-32")           \
	X(FLOAT_ROOT_64, "float-root-64")           \
	X(FLOAT_COMPARE, "float-compare")           \
	X(FLOAT_SELECT, "float-select")             \
	X(FLOAT_CONVERT, "float-convert")           \
	X(FLOAT_FROM_INTEGER, "float-from-integer") \
	X(FLOAT_TO_INTEGER, "float-to-integer")     \
	X(SIMD_ZERO, "simd-zero")                   \
	X(SIMD_LOGIC, "simd-logic")                 \
	X(SIMD_ALU, "simd-alu")                     \
	X(SIMD_COMPLEX, "simd-complex")             \
	X(SIMD_SHIFT, "simd-shift")                 \
	X(SIMD_SHIFT_ROUND, "simd-shift-round")     \
	X(SIMD_ACCUMULATE, "simd-accumulate")       \
	X(SIMD_MULTIPLY, "simd-multiply")           \
	X(SIMD_MULTIPLY_LONG, "simd-multiply-long") \
	X(SIMD_DOT, "simd-dot")                     \
	X(SIMD_REDUCE_8, "simd-reduce-8")           \
	X(SIMD_REDUCE_16, "simd-reduce-16")         \
	X(SIMD_REDUCE_32, "simd-reduce-32")         \
	X(SIMD_TABLE, "simd-table")                 \
	X(PREDICATE, "predicate")                   \
	X(AES, "aes")                               \
	X(AES_FUSED, "aes-mix-after-round")         \
	X(POLYNOMIAL, "polynomial")                 \
	X(SHA_SCHEDULE, "sha-schedule")             \
	X(SHA_HASH, "sha-hash")                     \
	X(LOAD, "load")                             \
	X(LOAD_PAIR, "load-pair")                   \
	X(LOAD_FLOAT, "load-float")                 \
	X(LOAD_VECTOR, "load-vector")               \
	X(LOAD_ELEMENT, "load-element")             \
	X(LOAD_STRUCTURE, "load-structure")         \
	X(GATHER, "gather")                         \
	X(ATOMIC, "atomic")                         \
	X(PREFETCH, "prefetch")                     \
	X(STORE, "store")                           \
	X(STORE_PAIR, "store-pair")                 \
	X(STORE_FLOAT, "store-float")               \
	X(STORE_VECTOR, "store-vector")             \
	X(STORE_STRUCTURE, "store-structure")       \
	X(SCATTER, "scatter")                       \
	X(ZERO_LINE, "zero-line")                   \
	X(BULK, "bulk")

#define SL_OP_ENUMERATOR(symbol, name) SL_OP_##symbol,

enum sl_op_kind {
	SL_OP_KINDS(SL_OP_ENUMERATOR) SL_OP_KIND_COUNT
};

#endif
