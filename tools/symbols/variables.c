// SPDX-License-Identifier: GPL-2.0
/* A file's variables. They are kept like functions, in a table that is read when first needed. */
#include "symbols/kept.h"

#define SMALLEST_PAGE 4096

static void read_layout(const struct image *image, struct variables *variables)
{
	bool has_code = false;
	GElf_Phdr segment;

	variables->bss_page = UINT64_MAX;
	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_flags & PF_X && !has_code)
			variables->code_bias = segment.p_vaddr - segment.p_offset;
		has_code |= segment.p_flags & PF_X;
		if (segment.p_memsz > segment.p_filesz && variables->bss_page == UINT64_MAX)
			variables->bss_page = (segment.p_vaddr + segment.p_filesz) & -SMALLEST_PAGE;
	}
}

/* The local symbols of each source file follow one that names it, which *@source keeps. */
static void add_variable(struct object *object, int index, const char **source)
{
	struct function *variable;
	GElf_Word section;
	GElf_Addr start;
	GElf_Sym symbol;
	const char *name = dwfl_module_getsym_info(object->image->module, index, &symbol, &start,
						   &section, NULL, NULL);

	if (name && GELF_ST_TYPE(symbol.st_info) == STT_FILE)
		*source = *name ? name : NULL;
	/* libdw gives -1 for a section that is not loaded. */
	if (!name || !*name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size ||
	    section == SHN_UNDEF || section == (GElf_Word)-1)
		return;
	start -= object->image->bias;
	variable =
		symtab_add(&object->variables.symtab, object, name, start, start + symbol.st_size);
	if (GELF_ST_BIND(symbol.st_info) == STB_WEAK)
		variable->rank = RANK_WEAK;
	if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL) {
		variable->rank = RANK_LOCAL;
		variable->source = *source;
	}
}

static void read_variables(struct object *object)
{
	int nr_symbols = dwfl_module_getsymtab(object->image->module);
	const char *source = NULL;

	read_layout(object->image, &object->variables);
	for (int i = 1; i < nr_symbols; i++)
		add_variable(object, i, &source);
	symtab_tell_apart(&object->variables.symtab);
}

struct variables *object_variables(struct object *object)
{
	if (object->variables.read)
		return &object->variables;
	object->variables.read = true;
	if (object_image(object))
		read_variables(object);
	kept_apply_variables(object);
	return &object->variables;
}
