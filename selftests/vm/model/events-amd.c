// SPDX-License-Identifier: GPL-2.0
/* The events of AMD's cores. Bits 35:32 of a code extend its event number. */
#include "events.h"

static const struct pmu_event every_amd[] = {
	{ 0x0040, .one = ACCESSES }, /* data cache accesses */
	{ 0x0076, .one = ALL_CYCLES },	    { 0x0081, .one = ON(FETCH_MISS) },
	{ 0x00c0, .one = ON(INSTRUCTION) }, { 0x00c1, UOPS_RETIRED },
	{ 0x00c2, .one = BRANCHES },	    { 0x00c3, .one = MISPREDICTS },
	{ 0x00c4, .one = TAKEN_BRANCHES },  { 0x00c5, .one = MISPREDICTS & ~ON(WRONG_NOT_TAKEN) },
	{ 0x00c8, .one = ON(RETURN) },	    { 0x00c9, .one = ON(WRONG_RETURN) },
	{ 0x00ca, .one = WRONG_INDIRECTS }, {}
};

static const struct pmu_event k10[] = {
	{ 0x0141, .one = L1_MISSES },
	{ 0x0746, .one = TLB_MISSES },
	{ 0x037d, .one = L1_MISSES }, /* requests to the L2 cache, and its misses */
	{ 0x077d, .one = L1_MISSES },
	{ 0x037e, .one = LLC_MISSES },
	{ 0x077e, .one = LLC_MISSES },
	{ 0x00d0, .one = FETCH_WAITS }, /* decoder empty */
	{ 0x00d1, .one = BACKEND_WAITS }, /* dispatch stalls */
	{}
};

/* Family 15h wires each unit to some of the counters. */
static const struct pmu_event bulldozer[] = { { 0x0076, .one = ALL_CYCLES, .counters = 0x07 },
					      { 0x0081, .one = ON(FETCH_MISS), .counters = 0x07 },
					      { 0x1000001c0, .one = ON(FLOAT),
						.counters = 0x38 }, /* x87 operations; here, any */
					      {} };

static const struct pmu_event every_zen[] = {
	{ 0x0003, .one = ON(FLOAT), .any_umask = true }, /* fp_ret_sse_avx_ops: needs a pair */
	{ 0x0129, .one = LOADS }, /* ls_dispatch */
	{ 0x0229, .one = ON(STORE) },
	{ 0x0729, .one = ACCESSES },
	{ 0xf045, .one = TLB_MISSES }, /* ls_l1_d_tlb_miss */
	{ 0xff45, .one = TLB_MISSES },
	{ 0xc860, .one = L1_MISSES }, /* l2_request_g1 */
	{ 0xff60, .one = L1_MISSES },
	{ 0x0864, .one = LLC_MISSES }, /* l2_cache_req_stat */
	{ 0x0964, .one = LLC_MISSES },
	{ 0x0187, .one = BACKEND_WAITS }, /* ic_fetch_stall */
	{ 0x0287, .one = FETCH_WAITS },
	{ 0x00a9, .one = FETCH_WAITS }, /* de_op_queue_empty */
	{ 0x00d1, .one = CONDITIONALS }, /* ex_ret_cond */
	{}
};

static const struct pmu_event zen4[] = {
	{ 0x0096, .one = ON(MACHINE_CLEAR) }, /* resyncs_or_nc_redirects */
	/* de_src_op_disp.all. AMD's top-down has no recovery term, so those slots hold ops too. */
	{ 0x07aa, .wide = RETIRING_CYCLES | FLUSH_CYCLES, .one = ON(NARROW) },
	{ 0x02d6, .one = BACKEND_WAITS }, /* ex_no_retire.not_complete, .load_not_complete */
	{ 0xa2d6, .one = MEMORY_WAITS },
	{ 0x100000120, .one = ALL_CYCLES }, /* ls_not_halted_p0_cyc */
	{ 0x1000001a0, UOPS_UNDELIVERED }, /* de_no_dispatch_per_slot */
	{ 0x100001ea0, .wide = BACKEND_WAITS },
	{ 0x1000000c2, .wide = ON(MICROCODE) }, /* ex_ret_ucode_ops */
	{}
};

const struct core_events k10_events = { 3, { every_amd, k10 } };
const struct core_events bulldozer_events = { 4, { bulldozer, every_amd, k10 } };
const struct core_events zen2_events = { 6, { every_amd, every_zen } };
const struct core_events zen4_events = { 6, { every_amd, every_zen, zen4 } };
