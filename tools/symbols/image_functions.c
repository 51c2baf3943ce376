// SPDX-License-Identifier: GPL-2.0
/* An ELF file's functions, from its symbols and its unwind tables. */
#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "symbols/object.h"
#include "util/alloc.h"

static bool read_section_header(Elf *elf, size_t index, GElf_Shdr *header)
{
	return gelf_getshdr(elf_getscn(elf, index), header);
}

/* The local symbols of each source file follow one that names it, which *@source keeps. */
static void add_symbol(struct image *image, int index, struct symtab *symtab, struct object *object,
		       const char **source)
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
	if (name && GELF_ST_TYPE(symbol.st_info) == STT_FILE)
		*source = *name ? name : NULL;
	/* Arm marks code and data with symbols such as $x and $d. */
	if (!name || !*name || *name == '$' || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT ||
	    !read_section_header(elf, section_index, &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	thumb = image->machine == EM_ARM && start & 1;
	start -= image->bias + thumb;
	function = symtab_add(symtab, object, name, start, start + symbol.st_size);
	function->thumb = thumb;
	function->source = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? *source : NULL;
	if (GELF_ST_BIND(symbol.st_info) != STB_GLOBAL)
		function->rank = GELF_ST_BIND(symbol.st_info) == STB_WEAK ? RANK_WEAK : RANK_LOCAL;
	if (!symbol.st_size) {
		function->size_unknown = true;
		function->end = section.sh_addr + section.sh_size + bias - image->bias;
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

		if (!named || (named->size_unknown && named->rank != RANK_MARKER &&
			       named->start != base + index->entries[i].start))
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
	const char *source = NULL;

	for (int i = 1; i < nr_symbols; i++)
		add_symbol(image, i, symtab, object, &source);
	image_add_go_functions(image, symtab, object);
	image_add_stubs(image, symtab, object);
	add_unnamed(image, symtab, object);
	symtab_tell_apart(symtab);
}
