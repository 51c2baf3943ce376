// SPDX-License-Identifier: GPL-2.0
/* A file's variables. They are kept like functions, in a table that is read when first needed. */
#include "symbols/kept.h"

void object_set_bss(struct object *object, uint64_t start, uint64_t end)
{
	struct function *bss = function_new(object, "");

	bss->name = xasprintf("[bss of %s]", object->name);
	bss->start = start;
	bss->end = end;
	object->variables.bss = bss;
}

static void read_layout(struct object *object)
{
	struct variables *variables = &object->variables;
	bool has_code = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(object->image->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_flags & PF_X && !has_code)
			variables->code_bias = segment.p_vaddr - segment.p_offset;
		has_code |= segment.p_flags & PF_X;
		if (segment.p_memsz <= segment.p_filesz)
			continue;
		if (!variables->bss)
			object_set_bss(object, segment.p_vaddr + segment.p_filesz, 0);
		variables->bss->end = segment.p_vaddr + segment.p_memsz;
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

	read_layout(object);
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
