// SPDX-License-Identifier: GPL-2.0
/*
 * Names PLT stubs. Linkers lay them out in many ways, but each jumps through a GOT slot, and
 * that slot's relocation names the target.
 */
#include <stdlib.h>
#include <string.h>

#include "symbols/image.h"
#include "util/alloc.h"

/* The longest code that is matched. Shorter ends of a section are padded to it. */
#define STUB_BYTES 24

struct stub {
	uint64_t start, end;
	uint64_t slot;
	const char *target;
};

struct stubs {
	struct image *image;
	struct stub *all;
	size_t nr;
	uint64_t got; /* what %ebx holds on i386 */
};

/* These return the length of the stub's code at @at, and set its slot; or they return 0. */
static size_t match_x86(const struct stubs *stubs, const uint8_t *code, uint64_t at, uint64_t *slot)
{
	bool is_64 = stubs->image->machine == EM_X86_64;
	size_t length = memcmp(code, "\xf3\x0f\x1e", 3) ? 0 : 4; /* endbr */
	int32_t displacement;

	if (!memcmp(code + length, "\x41\xbb", 2)) /* mold's mov $index,%r11d */
		length += 6;
	length += code[length] == 0xf2; /* bnd */
	if (code[length] != 0xff || (code[length + 1] != 0x25 && code[length + 1] != 0xa3))
		return 0;
	memcpy(&displacement, code + length + 2, sizeof(displacement));
	if (code[length + 1] == 0xa3)
		*slot = stubs->got + displacement;
	else
		*slot = is_64 ? at + length + 6 + displacement : (uint32_t)displacement;
	return length + 6;
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset] */
static size_t match_arm64(const uint32_t *code, uint64_t at, uint64_t *slot)
{
	size_t first = code[0] == 0xd503245f;
	uint32_t adrp = code[first], load = code[first + 1];
	int32_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;

	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	*slot = ((at + 4 * first) & ~0xfffULL) + (int64_t)pages * 4096 +
		(load >> 10 & 0xfff) * 8ULL;
	return 4 * first + 8;
}

/* [Thumb's bx pc;] add ip, pc, #n; add ip, ip, #n...; ldr pc, [ip, #n]! */
static size_t match_arm(const uint32_t *code, uint64_t at, uint64_t *slot)
{
	size_t first = (code[0] & 0xffff) == 0x4778, i = first;
	uint32_t sum = at + 4 * first + 8;

	for (; i < 4 && code[i] >> 12 == (i == first ? 0xe28fc : 0xe28cc); i++) {
		uint64_t byte = code[i] & 0xff;

		sum += (byte << 32 | byte) >> 2 * (code[i] >> 8 & 0xf);
	}
	if (i == first || code[i] >> 12 != 0xe5bcf)
		return 0;
	*slot = sum + (code[i] & 0xfff);
	return 4 * i + 4;
}

static void find_stubs(struct stubs *stubs, const GElf_Shdr *section)
{
	unsigned int machine = stubs->image->machine;
	size_t step = machine == EM_ARM || machine == EM_AARCH64 ? 4 : 8, size, first = stubs->nr;
	const uint8_t *bytes = image_bytes(stubs->image, section->sh_addr, &size);

	for (size_t at = 0; bytes && section->sh_size <= size && at < section->sh_size;
	     at += step) {
		struct stub stub = { section->sh_addr + at, section->sh_addr + section->sh_size };
		uint32_t code[STUB_BYTES / 4] = { 0 };
		size_t length = 0;

		memcpy(code, bytes + at, size - at < sizeof(code) ? size - at : sizeof(code));
		if (machine == EM_AARCH64)
			length = match_arm64(code, stub.start, &stub.slot);
		else if (machine == EM_ARM)
			length = match_arm(code, stub.start, &stub.slot);
		else if (machine == EM_X86_64 || machine == EM_386)
			length = match_x86(stubs, (const uint8_t *)code, stub.start, &stub.slot);
		if (!length)
			continue;
		if (stubs->nr > first)
			stubs->all[stubs->nr - 1].end = stub.start;
		stubs->all = array_grow(stubs->all, stubs->nr, sizeof(stub));
		stubs->all[stubs->nr++] = stub;
		at += (length - 1) / step * step;
	}
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

/* An IFUNC's relocation has no symbol. Its addend, or else its slot, is the resolver's address. */
static const char *ifunc_of(struct image *image, struct symtab *symtab, const GElf_Rela *relocation)
{
	uint64_t resolver = relocation->r_addend;
	size_t size;
	const uint8_t *slot = image_bytes(image, relocation->r_offset, &size);
	const struct function *function;

	if (!resolver && slot && size >= sizeof(uint32_t))
		memcpy(&resolver, slot, sizeof(uint32_t));
	function = symtab_find(symtab, resolver);
	return function && resolver - function->start <= 1 ? function->linkage_name : "ifunc";
}

static void find_targets(struct image *image, Elf_Scn *section, const GElf_Shdr *header,
			 const struct hash_table *by_slot, struct symtab *symtab)
{
	Elf_Scn *table = elf_getscn(image->elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Rela relocation;
	GElf_Shdr names;
	GElf_Sym symbol;

	for (int i = 0; relocations && read_relocation(relocations, i, &relocation); i++) {
		struct stub *stub = hash_get(by_slot, relocation.r_offset, 0);

		if (stub && !GELF_R_SYM(relocation.r_info))
			stub->target = ifunc_of(image, symtab, &relocation);
		else if (stub && gelf_getshdr(table, &names) &&
			 gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
			stub->target = elf_strptr(image->elf, names.sh_link, symbol.st_name);
	}
}

static void name_stubs(struct stubs *stubs, struct symtab *symtab, struct object *object)
{
	struct hash_table by_slot = { 0 };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	for (size_t i = 0; i < stubs->nr; i++)
		hash_set(&by_slot, stubs->all[i].slot, 0, &stubs->all[i]);
	while (stubs->nr && (section = elf_nextscn(stubs->image->elf, section)))
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			find_targets(stubs->image, section, &header, &by_slot, symtab);
	hash_clear(&by_slot, NULL);
	for (const struct stub *stub = stubs->all; stub < stubs->all + stubs->nr; stub++) {
		char *name;

		if (!stub->target)
			continue;
		/* An IFUNC's symbol may have a version behind it. */
		name = xasprintf("%.*s@plt", (int)strcspn(stub->target, "@"), stub->target);
		symtab_add(symtab, object, name, stub->start, stub->end);
		free(name);
	}
}

void image_add_stubs(struct image *image, struct symtab *symtab, struct object *object)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct stubs stubs = { image };
	GElf_Shdr header;

	if (find_elf_section(image->elf, ".got.plt", &header) ||
	    find_elf_section(image->elf, ".got", &header))
		stubs.got = header.sh_addr;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct function *rest;

		if (!find_elf_section(image->elf, sections[i], &header))
			continue;
		find_stubs(&stubs, &header);
		/* The way into the dynamic linker, and whatever else is no stub. */
		rest = symtab_add(symtab, object, sections[i], header.sh_addr,
				  header.sh_addr + header.sh_size);
		rest->rank = RANK_MARKER;
		rest->size_unknown = true;
	}
	name_stubs(&stubs, symtab, object);
	free(stubs.all);
}
