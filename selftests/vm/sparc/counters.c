// SPDX-License-Identifier: GPL-2.0
/*
 * PCR and PIC of UltraSPARC I and II, for QEMU's sun4u, which has one CPU. hooks.patch includes
 * this in target/sparc/translate.c.
 *
 * An instruction counts once it has completed, and takes one cycle. Loads and stores go through
 * two direct-mapped caches, tagged by virtual address and context. Instruction fetches go through
 * neither. Any other event counts nothing.
 */

#define PCR_PRIVILEGED 0x1
#define PCR_SUPERVISOR 0x2
#define PCR_USER 0x4
#define PCR_BITS 0x78f7

#define OP3_JMPL 0x38
#define OP3_RETURN 0x39
#define OP3_TRAP 0x3a
#define OP3_DONE_OR_RETRY 0x3e

#define DCACHE_BYTES (16 << 10)
#define DCACHE_LINE 16 /* a line has two halves, which fill separately */
#define ECACHE_BYTES (512 << 10)
#define ECACHE_LINE 64

enum event {
	NOTHING,
	INSTRUCTIONS,
	DC_RD,
	DC_RD_HIT,
	DC_WR,
	DC_WR_HIT,
	EC_REF,
	EC_HIT,
	NR_EVENTS
};

static const enum event selected[2][16] = {
	{ INSTRUCTIONS, INSTRUCTIONS, [0x9] = DC_RD, [0xa] = DC_WR, [0xc] = EC_REF },
	{ INSTRUCTIONS, INSTRUCTIONS, [0x9] = DC_RD_HIT, [0xa] = DC_WR_HIT, [0xc] = EC_HIT },
};

/* Since PIC was last brought up to date, in user mode and in supervisor mode. */
static uint64_t pending[2][NR_EVENTS];
static uint64_t pcr;
/* They power up with any value. These wrap soon, and at different times. */
static uint32_t pic[2] = { 0xffe00000, 0xffc00000 };

static uint64_t dcache[DCACHE_BYTES / DCACHE_LINE], ecache[ECACHE_BYTES / ECACHE_LINE];

static void update_pic(void)
{
	for (int i = 0; i < 2; i++) {
		enum event event = selected[i][pcr >> (i ? 11 : 4) & 0xf];

		pic[i] += pcr & PCR_USER ? pending[false][event] : 0;
		pic[i] += pcr & PCR_SUPERVISOR ? pending[true][event] : 0;
	}
	memset(pending, 0, sizeof(pending));
}

static void check_privilege(CPUSPARCState *env, uint32_t is_pic, uintptr_t caller)
{
	if (!(env->pstate & PS_PRIV) && (!is_pic || pcr & PCR_PRIVILEGED))
		cpu_raise_exception_ra(env, is_pic ? TT_PRIV_ACT : TT_PRIV_INSN, caller);
}

uint64_t helper_counters_read(CPUSPARCState *env, uint32_t is_pic)
{
	check_privilege(env, is_pic, GETPC());
	update_pic();
	return is_pic ? (uint64_t)pic[1] << 32 | pic[0] : pcr;
}

void helper_counters_write(CPUSPARCState *env, uint32_t is_pic, uint64_t value)
{
	check_privilege(env, is_pic, GETPC());
	update_pic();
	if (is_pic) {
		pic[0] = value;
		pic[1] = value >> 32;
	} else {
		pcr = value & PCR_BITS;
	}
}

/* The D-cache writes through, and a store that misses it takes no line. */
void helper_counters_access(CPUSPARCState *env, uint64_t address, uint32_t is_store)
{
	bool supervisor = env->pstate & PS_PRIV;
	uint64_t *events = pending[supervisor];
	uint64_t space = supervisor ? 0 : env->dmmu.mmu_primary_context << 48;
	uint64_t small = (address ^ space) / DCACHE_LINE, large = (address ^ space) / ECACHE_LINE;
	uint64_t *in_dcache = &dcache[small % ARRAY_SIZE(dcache)];
	uint64_t *in_ecache = &ecache[large % ARRAY_SIZE(ecache)];
	bool hit = *in_dcache == small;

	events[is_store ? DC_WR : DC_RD]++;
	events[is_store ? DC_WR_HIT : DC_RD_HIT] += hit;
	if (!is_store && hit)
		return;
	if (!is_store)
		*in_dcache = small;
	events[EC_REF]++;
	events[EC_HIT] += *in_ecache == large;
	*in_ecache = large;
}

enum moment {
	BEFORE,
	AFTER,
	AFTER_JUMP
};

/* Branches, calls and software traps may leave the block. The rest may fault, and run again. */
static enum moment when_to_count(uint32_t insn)
{
	unsigned int op = insn >> 30, op3 = insn >> 19 & 0x3f;

	if (op < 2 || (op == 2 && op3 == OP3_TRAP))
		return BEFORE;
	if (op == 2 && (op3 == OP3_JMPL || op3 == OP3_RETURN || op3 == OP3_DONE_OR_RETRY))
		return AFTER_JUMP;
	return AFTER;
}

static void gen_count_instruction(DisasContext *dc, uint32_t insn, enum moment now)
{
	TCGv_ptr where = tcg_constant_ptr(&pending[supervisor(dc)][INSTRUCTIONS]);
	TCGv_i64 count;

	if (now != when_to_count(insn))
		return;
	count = tcg_temp_new_i64();
	tcg_gen_ld_i64(count, where, 0);
	tcg_gen_addi_i64(count, count, 1);
	tcg_gen_st_i64(count, where, 0);
	tcg_temp_free_i64(count);
}
