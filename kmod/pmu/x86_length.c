// SPDX-License-Identifier: GPL-2.0
#include "x86_length.h"

/*
 * What follows each opcode:
 *
 *   m  ModRM              b  1 byte      z  2 or 4, by operand size   p  it is a prefix
 *   M  ModRM, then b      w  2 bytes     v  2, 4 or 8, likewise       x  another opcode
 *   Z  ModRM, then z      e  3 bytes     r  a branch's z              V  VEX, or ModRM
 *   t  M for TEST, else m                f  z and a selector          .  nothing
 *   T  Z for TEST, else m                a  an address
 */
static const char one_byte_map[] = "mmmmbz..mmmmbz.x" /* 00 */
				   "mmmmbz..mmmmbz.." /* 10 */
				   "mmmmbzp.mmmmbzp." /* 20 */
				   "mmmmbzp.mmmmbzp." /* 30 */
				   "................" /* 40 */
				   "................" /* 50 */
				   "..mmppppzZbM...." /* 60 */
				   "bbbbbbbbbbbbbbbb" /* 70 */
				   "MZMMmmmmmmmmmmmm" /* 80 */
				   "..........f....." /* 90 */
				   "aaaa....bz......" /* a0 */
				   "bbbbbbbbvvvvvvvv" /* b0 */
				   "MMw.VVMZe.w..b.." /* c0 */
				   "mmmmbb..mmmmmmmm" /* d0 */
				   "bbbbbbbbrrfb...." /* e0 */
				   "p.pp..tT......mm"; /* f0 */

static const char two_byte_map[] = "mmmm.........m.." /* 00 */
				   "mmmmmmmmmmmmmmmm" /* 10 */
				   "bbbb....mmmmmmmm" /* 20 */
				   "........x.x....." /* 30 */
				   "mmmmmmmmmmmmmmmm" /* 40 */
				   "mmmmmmmmmmmmmmmm" /* 50 */
				   "mmmmmmmmmmmmmmmm" /* 60 */
				   "MMMMmmm.mm..mmmm" /* 70 */
				   "rrrrrrrrrrrrrrrr" /* 80 */
				   "mmmmmmmmmmmmmmmm" /* 90 */
				   "...mMm.....mMmmm" /* a0 */
				   "mmmmmmmmmmMmmmmm" /* b0 */
				   "mmMmMMMm........" /* c0 */
				   "mmmmmmmmmmmmmmmm" /* d0 */
				   "mmmmmmmmmmmmmmmm" /* e0 */
				   "mmmmmmmmmmmmmmmm"; /* f0 */

#define OPERAND_SIZE_PREFIX 0x66
#define ADDRESS_SIZE_PREFIX 0x67
#define REX_W 0x08
#define SHORT_VEX 0xc5

struct decoder {
	const __u8 *bytes;
	unsigned int size, at;
	bool long_mode;
	bool short_operand, short_address, wide;
};

/* Past the end it gives zeroes, and the length then comes out too long. */
static __u8 peek(const struct decoder *d)
{
	return d->at < d->size ? d->bytes[d->at] : 0;
}

static __u8 next(struct decoder *d)
{
	__u8 byte = peek(d);

	d->at++;
	return byte;
}

/* Returns the first byte that is no prefix. */
static __u8 skip_prefixes(struct decoder *d)
{
	for (;;) {
		__u8 byte = next(d);
		bool rex = d->long_mode && byte >> 4 == 4;

		if (!rex && one_byte_map[byte] != 'p')
			return byte;
		d->wide = rex && byte & REX_W;
		d->short_operand |= byte == OPERAND_SIZE_PREFIX;
		d->short_address |= byte == ADDRESS_SIZE_PREFIX;
	}
}

/* The maps are numbered as in VEX: 0f, 0f 38 and 0f 3a. */
static char form_in_map(unsigned int map, __u8 opcode)
{
	if (map == 1)
		return two_byte_map[opcode];
	return map == 2 ? 'm' : 'M';
}

static char read_vex(struct decoder *d, __u8 first)
{
	unsigned int map = first == SHORT_VEX ? 1 : next(d) & 0x1f;

	d->at++;
	return form_in_map(map, next(d));
}

static char read_opcode(struct decoder *d)
{
	__u8 opcode = skip_prefixes(d);
	char form = one_byte_map[opcode];

	/* In 32-bit code these are LES and LDS, unless a register operand follows. */
	if (form == 'V')
		return d->long_mode || peek(d) >= 0xc0 ? read_vex(d, opcode) : 'm';
	if (form != 'x')
		return form;
	opcode = next(d);
	form = two_byte_map[opcode];
	return form == 'x' ? form_in_map(opcode == 0x38 ? 2 : 3, next(d)) : form;
}

/* Steps over ModRM, SIB and the displacement. Returns ModRM's middle field. */
static unsigned int skip_modrm(struct decoder *d)
{
	__u8 modrm = next(d), mod = modrm >> 6, base = modrm & 7;
	bool old = d->short_address && !d->long_mode;

	if (mod != 3 && base == 4 && !old)
		base = next(d) & 7;
	if (mod == 1)
		d->at++;
	else if (mod == 2 || (mod == 0 && base == (old ? 6 : 5)))
		d->at += old ? 2 : 4;
	return modrm >> 3 & 7;
}

static unsigned int immediate_size(const struct decoder *d, char form)
{
	unsigned int z = d->short_operand && !d->wide ? 2 : 4;

	switch (form) {
	case 'b':
	case 'M':
	case 't':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
	case 'T':
		return z;
	case 'v':
		return d->wide ? 8 : z;
	case 'r':
		return d->long_mode ? 4 : z;
	case 'f':
		return z + 2;
	case 'a':
		return (d->long_mode ? 8 : 4) >> d->short_address;
	default:
		return 0;
	}
}

unsigned int pmustall_x86_length(const __u8 *bytes, unsigned int size, bool long_mode)
{
	struct decoder d = { .bytes = bytes, .size = size, .long_mode = long_mode };
	char form = read_opcode(&d);

	if (form == 'm' || form == 'M' || form == 'Z')
		skip_modrm(&d);
	else if ((form == 't' || form == 'T') && skip_modrm(&d) >= 2)
		form = 'm';
	d.at += immediate_size(&d, form);
	return d.at <= size ? d.at : 0;
}
