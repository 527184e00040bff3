#include "arch/a64.h"

struct branch_encoding {
	uint32_t mask, value;
	uint16_t class;
	uint8_t offset_low, offset_width; /* The field that holds the target, in instructions. */
};

#define CONDITIONAL_BRANCH (SL_A64_DIRECT | SL_A64_CONDITIONAL)
#define INDIRECT_CALL	   (SL_A64_INDIRECT | SL_A64_CALL)
#define RETURN		   (SL_A64_INDIRECT | SL_A64_RETURN)
#define EXCEPTION_RETURN   (SL_A64_INDIRECT | SL_A64_ERET)

/* The most frequent come first. */
static const struct branch_encoding branches[] = {
	{ 0xff000000, 0x54000000, CONDITIONAL_BRANCH, 5, 19 },		/* B.cond, BC.cond */
	{ 0xfc000000, 0x94000000, SL_A64_DIRECT | SL_A64_CALL, 0, 26 }, /* BL */
	{ 0xfc000000, 0x14000000, SL_A64_DIRECT, 0, 26 },		/* B */
	{ 0x7e000000, 0x34000000, CONDITIONAL_BRANCH, 5, 19 },		/* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, CONDITIONAL_BRANCH, 5, 14 },		/* TBZ, TBNZ */
	{ 0xfffffc1f, 0xd65f0000, RETURN, 0, 0 },			/* RET */
	{ 0xfffffc1f, 0xd61f0000, SL_A64_INDIRECT, 0, 0 },		/* BR */
	{ 0xfffffc1f, 0xd63f0000, INDIRECT_CALL, 0, 0 },		/* BLR */
	{ 0xfffff800, 0xd71f0800, SL_A64_INDIRECT, 0, 0 },		/* BRAA, BRAB */
	{ 0xfffff81f, 0xd61f081f, SL_A64_INDIRECT, 0, 0 },		/* BRAAZ, BRABZ */
	{ 0xfffff800, 0xd73f0800, INDIRECT_CALL, 0, 0 },		/* BLRAA, BLRAB */
	{ 0xfffff81f, 0xd63f081f, INDIRECT_CALL, 0, 0 },		/* BLRAAZ, BLRABZ */
	{ 0xfffffbe0, 0xd65f0be0, RETURN, 0, 0 },	      /* RETAA, RETAB, RETAxSPPCR */
	{ 0xffc0001f, 0x5500001f, RETURN, 0, 0 },	      /* RETAASPPC, RETABSPPC */
	{ 0xffffffff, 0xd69f03e0, EXCEPTION_RETURN, 0, 0 },   /* ERET */
	{ 0xfffffbff, 0xd69f0bff, EXCEPTION_RETURN, 0, 0 },   /* ERETAA, ERETAB */
	{ 0xfffffbff, 0xd6ff03e0, EXCEPTION_RETURN, 0, 0 },   /* TEXIT */
	{ 0x7e000000, 0x74000000, CONDITIONAL_BRANCH, 5, 9 }, /* CB<cc>, CBB<cc>, CBH<cc> */
	{ 0xfffff0ff, 0xd50330df, SL_A64_ISB, 0, 0 },	      /* ISB */
	{ 0xffffffdf, 0xd503205f, SL_A64_WAIT, 0, 0 },	      /* WFE, WFI */
	{ 0xffffffc0, 0xd5031000, SL_A64_WAIT, 0, 0 },	      /* WFET, WFIT */
	{ 0xffffffe0, 0xd5233060, SL_A64_TSTART, 0, 0 },      /* TSTART */
	{ 0xffe0001c, 0xd4000000, SL_A64_SYSCALL, 0, 0 },     /* SVC, HVC, SMC */
	{ 0xffe0001f, 0xd4200000, SL_A64_TRAP, 0, 0 },	      /* BRK */
	{ 0xffe0001f, 0xd4400000, SL_A64_TRAP, 0, 0 },	      /* HLT */
	{ 0xffff0000, 0x00000000, SL_A64_TRAP, 0, 0 },	      /* UDF */
};

struct sl_a64_flow sl_a64_flow(uint32_t opcode)
{
	struct sl_a64_flow flow = { 0 };

	for (const struct branch_encoding *form = branches; form < branches + SL_COUNT(branches);
	     form++) {
		if ((opcode & form->mask) != form->value)
			continue;
		flow.class = form->class;
		if (form->offset_width)
			flow.offset = (int32_t)(sl_sign_extend(opcode >> form->offset_low,
							       form->offset_width) *
						SL_A64_SIZE);
		break;
	}
	return flow;
}
