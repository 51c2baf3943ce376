// SPDX-License-Identifier: GPL-2.0
/* The three places where an ELF file tells of its functions. */
#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "symbols/object.h"
#include "util/alloc.h"

static bool read_section_header(Elf *elf, size_t index, GElf_Shdr *header)
{
	return gelf_getshdr(elf_getscn(elf, index), header);
}

static void add_symbol(struct image *image, int index, struct symtab *symtab, struct object *object)
{
	struct function *function;
	GElf_Word section_index;
	GElf_Shdr section;
	GElf_Addr start;
	Dwarf_Addr bias;
	GElf_Sym symbol;
	const char *name;
	bool thumb;
	Elf *elf;

	name = dwfl_module_getsym_info(image->module, index, &symbol, &start, &section_index, &elf,
				       &bias);
	/* Arm marks code and data with symbols such as $x and $d. */
	if (!name || !*name || *name == '$' || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT ||
	    !read_section_header(elf, section_index, &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	thumb = image->machine == EM_ARM && start & 1;
	start -= image->bias + thumb;
	function = symtab_add(symtab, object, name, start, start + symbol.st_size);
	function->thumb = thumb;
	if (GELF_ST_BIND(symbol.st_info) != STB_GLOBAL)
		function->rank = GELF_ST_BIND(symbol.st_info) == STB_WEAK ? RANK_WEAK : RANK_LOCAL;
	if (!symbol.st_size) {
		function->size_unknown = true;
		function->end = section.sh_addr + section.sh_size + bias - image->bias;
	}
}

struct plt {
	uint64_t first_stub, end, stub_size;
	Elf_Data *relocations;
	Elf_Data *symbols;
	size_t names;
};

static bool find_plt(const struct image *image, struct plt *plt)
{
	Elf *elf = image->elf;
	Elf_Scn *relocations;
	uint64_t lead = 0;
	GElf_Shdr header;

	plt->stub_size = image->machine == EM_ARM ? 12 : 16;
	/* With indirect branch tracking the stubs are apart from the resolver's code. */
	if (!find_elf_section(elf, ".plt.sec", &header)) {
		if (!find_elf_section(elf, ".plt", &header))
			return false;
		lead = image->machine == EM_ARM ? 20 : image->machine == EM_AARCH64 ? 32 : 16;
	}
	plt->first_stub = header.sh_addr + lead;
	plt->end = header.sh_addr + header.sh_size;

	relocations = find_elf_section(elf, ".rela.plt", &header);
	if (!relocations)
		relocations = find_elf_section(elf, ".rel.plt", &header);
	if (!relocations || !header.sh_entsize)
		return false;
	/* Stubs of another size, as linkers make for Thumb or BTI, would get the wrong names. */
	if (plt->end - plt->first_stub != header.sh_size / header.sh_entsize * plt->stub_size)
		return false;
	plt->relocations = elf_getdata(relocations, NULL);
	plt->symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
	if (!plt->relocations || !read_section_header(elf, header.sh_link, &header))
		return false;
	plt->names = header.sh_link;
	return true;
}

static bool read_relocation(const struct plt *plt, int index, GElf_Rel *relocation)
{
	GElf_Rela with_addend;

	if (plt->relocations->d_type == ELF_T_REL)
		return gelf_getrel(plt->relocations, index, relocation);
	if (!gelf_getrela(plt->relocations, index, &with_addend))
		return false;
	*relocation = (GElf_Rel){ with_addend.r_offset, with_addend.r_info };
	return true;
}

/* Stubs are in the order of their GOT slots, which need not be that of the relocations. */
static void add_plt_stubs(struct image *image, struct symtab *symtab, struct object *object)
{
	size_t slot_size = gelf_getclass(image->elf) == ELFCLASS64 ? 8 : 4;
	uint64_t first_slot = UINT64_MAX;
	GElf_Rel relocation;
	struct plt plt;

	if (!find_plt(image, &plt))
		return;
	for (int i = 0; read_relocation(&plt, i, &relocation); i++)
		if (relocation.r_offset < first_slot)
			first_slot = relocation.r_offset;
	for (int i = 0; read_relocation(&plt, i, &relocation); i++) {
		uint64_t slot = (relocation.r_offset - first_slot) / slot_size;
		uint64_t start = plt.first_stub + slot * plt.stub_size;
		const char *target = NULL;
		GElf_Sym symbol;
		char *name;

		if (gelf_getsym(plt.symbols, GELF_R_SYM(relocation.r_info), &symbol))
			target = elf_strptr(image->elf, plt.names, symbol.st_name);
		if (!target || start >= plt.end)
			continue;
		name = xasprintf("%s@plt", *target ? target : "ifunc");
		symtab_add(symtab, object, name, start, start + plt.stub_size);
		free(name);
	}
}

/* .eh_frame_hdr and the start of an FDE, in the encodings that x86 and arm64 toolchains use. */
struct unwind_index {
	uint8_t version, frame_encoding, count_encoding, entry_encoding;
	int32_t frames;
	uint32_t nr;
	struct {
		int32_t start, description;
	} entries[];
} __attribute__((packed));

struct frame_description {
	uint32_t size, common;
	int32_t start;
	uint32_t length;
} __attribute__((packed));

static const struct unwind_index *find_unwind_index(const struct image *image, uint64_t *address)
{
	const struct unwind_index *index = NULL;
	GElf_Phdr segment;
	size_t size = 0;

	for (int i = 0; !index && gelf_getphdr(image->elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			index = (const void *)image_bytes(image, segment.p_vaddr, &size);
	if (!index || size < sizeof(*index) || index->version != 1 ||
	    index->count_encoding != DW_EH_PE_udata4 ||
	    index->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    index->nr > (size - sizeof(*index)) / sizeof(*index->entries))
		return NULL;
	*address = segment.p_vaddr;
	return index;
}

/* A stripped file keeps its unwind tables, so its samples still fall into functions. */
static void add_unnamed(struct image *image, struct symtab *symtab, struct object *object)
{
	uint64_t base;
	const struct unwind_index *index = find_unwind_index(image, &base);
	uint32_t *unnamed;
	size_t nr = 0;

	if (!index)
		return;
	/* Searching and adding in turn would sort the table each time. */
	unnamed = xcalloc(index->nr, sizeof(*unnamed));
	for (uint32_t i = 0; i < index->nr; i++) {
		const struct function *named = symtab_find(symtab, base + index->entries[i].start);

		if (!named ||
		    (named->size_unknown && named->start != base + index->entries[i].start))
			unnamed[nr++] = i;
	}
	for (size_t i = 0; i < nr; i++) {
		uint64_t start = base + index->entries[unnamed[i]].start;
		uint64_t at = base + index->entries[unnamed[i]].description;
		size_t size;
		const struct frame_description *frame = (const void *)image_bytes(image, at, &size);
		char *name;

		if (!frame || size < sizeof(*frame))
			continue;
		name = xasprintf("%s+0x%" PRIx64, object->name, start);
		symtab_add(symtab, object, name, start, start + frame->length)->rank = RANK_UNNAMED;
		free(name);
	}
	free(unnamed);
}

void image_read_functions(struct image *image, struct symtab *symtab, struct object *object)
{
	int nr_symbols = dwfl_module_getsymtab(image->module);

	for (int i = 1; i < nr_symbols; i++)
		add_symbol(image, i, symtab, object);
	add_plt_stubs(image, symtab, object);
	add_unnamed(image, symtab, object);
}
