/* CoreSight: trace IDs, formatter frames, and the registers of links and sinks. */
#ifndef SL_ARCH_CORESIGHT_H
#define SL_ARCH_CORESIGHT_H

#include "arch/bus.h"

#define SL_TRACE_ID_NULL    0x00U /* Padding. */
#define SL_TRACE_ID_FIRST   0x01U
#define SL_TRACE_ID_LAST    0x6fU
#define SL_TRACE_ID_TRIGGER 0x7dU
#define SL_TRACE_IDS	    0x80U

/* The ID that old kernels always gave a CPU, and that new ones prefer. Not valid from CPU 48 on. */
static inline unsigned int sl_legacy_trace_id(int cpu)
{
	return 0x10 + 2 * (unsigned int)cpu;
}

/*
 * In a frame, an even byte with bit 0 set changes the ID. Bit k of the last byte belongs to byte
 * 2k: it is bit 0 of data, or says that the new ID starts one byte late.
 */
#define SL_FRAME_SIZE 16U
#define SL_FRAME_DATA 15U
/* A frame of four of these is a barrier: trace was lost before it. */
#define SL_FRAME_SYNC 0x7fffffffU

/* What every memory-mapped component has, at the end of its 4 KiB. */
#define SL_CORESIGHT_SIZE 0x1000U

enum sl_coresight_register {
	SL_CS_ITCTRL = 0xf00, /* The first of them. */
	SL_CS_CLAIMSET = 0xfa0,
	SL_CS_CLAIMCLR = 0xfa4,
	SL_CS_DEVAFF = 0xfa8, /* Two registers. */
	SL_CS_LAR = 0xfb0,
	SL_CS_LSR = 0xfb4,
	SL_CS_AUTHSTATUS = 0xfb8,
	SL_CS_DEVARCH = 0xfbc,
	SL_CS_DEVID2 = 0xfc0, /* Then DEVID1. */
	SL_CS_DEVID = 0xfc8,
	SL_CS_DEVTYPE = 0xfcc,
	SL_CS_PIDR4 = 0xfd0, /* To PIDR7. */
	SL_CS_PIDR = 0xfe0,  /* Four registers of one byte each. */
	SL_CS_CIDR = 0xff0,  /* The same. */
};

#define SL_CS_CLAIM_EXTERNAL SL_BIT(0)
#define SL_CS_CLAIM_SELF     SL_BIT(1)
#define SL_CS_CLAIM_TAGS     SL_BITS(1, 0)
#define SL_CS_LAR_KEY	     0xc5acce55U
#define SL_CS_LSR_PRESENT    SL_BIT(0)
#define SL_CS_LSR_LOCKED     SL_BIT(1)
#define SL_CS_AUTH_INVASIVE  SL_BITS(1, 0)
#define SL_CS_AUTH_TRACE     SL_BITS(3, 2)
#define SL_CS_CID	     0xb105900dU

enum sl_coresight_part {
	SL_PID_ETB10 = 0xbb907,
	SL_PID_FUNNEL = 0xbb908,
	SL_PID_REPLICATOR = 0xbb909,
	SL_PID_ETM4 = 0xbb95e,
	SL_PID_TMC = 0xbb961,
};

enum sl_coresight_devtype {
	SL_DEVTYPE_FUNNEL = 0x12,
	SL_DEVTYPE_TRACER = 0x13,
	SL_DEVTYPE_BUFFER = 0x21,
	SL_DEVTYPE_REPLICATOR = 0x22,
	SL_DEVTYPE_FIFO = 0x32,
};

enum sl_link_register {
	SL_FUNNEL_CTRL = 0x000,
	SL_FUNNEL_PRIORITY = 0x004,
	SL_REPLICATOR_IDFILTER = 0x000, /* One an output. Bit n blocks IDs 16n to 16n + 15. */
};

#define SL_FUNNEL_INPUTS	8U
#define SL_FUNNEL_CTRL_ENABLE	SL_BITS(7, 0)
#define SL_FUNNEL_CTRL_HOLD	SL_BITS(11, 8)
#define SL_REPLICATOR_OUTPUTS	2U
#define SL_REPLICATOR_BLOCK_ALL 0xffU

/* The ETB10 and the TMC share most of these. An ETB10's pointers count words, a TMC's bytes. */
enum sl_sink_register {
	SL_SINK_RSZ = 0x004, /* In words. */
	SL_SINK_STS = 0x00c,
	SL_SINK_RRD = 0x010,
	SL_SINK_RRP = 0x014,
	SL_SINK_RWP = 0x018,
	SL_SINK_TRG = 0x01c,
	SL_SINK_CTL = 0x020,
	SL_SINK_RWD = 0x024,
	SL_TMC_MODE = 0x028,
	SL_TMC_LBUFLEVEL = 0x02c, /* Then CBUFLEVEL. */
	SL_TMC_BUFWM = 0x034,
	SL_TMC_RRPHI = 0x038,
	SL_TMC_RWPHI = 0x03c,
	SL_TMC_AXICTL = 0x110,
	SL_TMC_DBALO = 0x118,
	SL_TMC_DBAHI = 0x11c,
	SL_SINK_FFSR = 0x300,
	SL_SINK_FFCR = 0x304,
	SL_TMC_PSCR = 0x308,
};

#define SL_SINK_WORD		4U
#define SL_SINK_CTL_CAPTURE	SL_BIT(0)
#define SL_SINK_STS_FULL	SL_BIT(0)
#define SL_TMC_STS_READY	SL_BIT(2)
#define SL_TMC_STS_MEMORY_ERROR SL_BIT(5)
#define SL_TMC_RRD_EMPTY	0xffffffffU
#define SL_SINK_FFSR_FLUSHING	SL_BIT(0)
#define SL_SINK_FFSR_STOPPED	SL_BIT(1)

#define SL_SINK_FFCR_FORMAT	      SL_BIT(0)
#define SL_SINK_FFCR_INSERT_TRIGGERS  SL_BIT(1)
#define SL_SINK_FFCR_FLUSH_ON_INPUT   SL_BIT(4)
#define SL_SINK_FFCR_FLUSH_ON_TRIGGER SL_BIT(5)
#define SL_SINK_FFCR_FLUSH	      SL_BIT(6)
#define SL_SINK_FFCR_TRIGGER_ON_INPUT SL_BIT(8)
#define SL_SINK_FFCR_STOP_ON_FLUSH    SL_BIT(12)
#define SL_SINK_FFCR_STOP_ON_TRIGGER  SL_BIT(13)

enum sl_tmc_mode {
	SL_TMC_CIRCULAR = 0,
	SL_TMC_SOFTWARE_FIFO = 1,
	SL_TMC_HARDWARE_FIFO = 2
};
enum sl_tmc_config {
	SL_TMC_ETB = 0,
	SL_TMC_ETR = 1,
	SL_TMC_ETF = 2
};

#define SL_TMC_DEVID_CONFIG SL_BITS(7, 6)
#define SL_TMC_DEVID_WIDTH  SL_BITS(10, 8) /* Of its memory: 2^n bytes. */
#define SL_TMC_DEVID_NO_SG  SL_BIT(24)

#define SL_TMC_AXICTL_NON_SECURE SL_BIT(1)
#define SL_TMC_AXICTL_CACHE	 SL_BITS(5, 2)
#define SL_TMC_AXICTL_SG	 SL_BIT(7)
#define SL_TMC_AXICTL_BURST	 SL_BITS(11, 8)

/* A scatter-gather table is a page of 32-bit entries. */
#define SL_SG_PAGE    4096U
#define SL_SG_ENTRIES (SL_SG_PAGE / 4)
#define SL_SG_TYPE    SL_BITS(1, 0)
#define SL_SG_FRAME   SL_BITS(31, 4) /* The address of a page, over its size. */

enum sl_sg_type {
	SL_SG_LAST = 1,
	SL_SG_DATA = 2,
	SL_SG_LINK = 3
};

/* The TRBE has only system registers. */
enum sl_trbe_register {
	SL_TRBLIMITR = SL_SYSREG(3, 0, 9, 11, 0),
	SL_TRBPTR = SL_SYSREG(3, 0, 9, 11, 1),
	SL_TRBBASER = SL_SYSREG(3, 0, 9, 11, 2),
	SL_TRBSR = SL_SYSREG(3, 0, 9, 11, 3),
	SL_TRBIDR = SL_SYSREG(3, 0, 9, 11, 7),
};

#define SL_TRBE_PAGE		    4096U
#define SL_TRBLIMITR_ENABLE	    SL_BIT64(0)
#define SL_TRBLIMITR_IGNORE_TRIGGER SL_BITS64(4, 3)
#define SL_TRBLIMITR_LIMIT	    SL_BITS64(63, 12)
#define SL_TRBSR_FILLED		    1U /* A code, in the low bits. */
#define SL_TRBSR_STOPPED	    SL_BIT64(17)
#define SL_TRBSR_ABORT		    SL_BIT64(18)
#define SL_TRBSR_WRAP		    SL_BIT64(20)
#define SL_TRBSR_IRQ		    SL_BIT64(22)
#define SL_TRBIDR_ALIGN		    SL_BITS64(3, 0) /* Of the pointer: 2^n bytes. */

#endif
