// SPDX-License-Identifier: GPL-2.0
/* The functions of a stripped Go program. */
#include "symbols/go_table.h"
#include "symbols/image.h"

void image_add_go_functions(struct image *image, struct symtab *symtab, struct object *object)
{
	struct go_table table;
	GElf_Shdr header;

	if (find_elf_section(image->elf, ".symtab", &header))
		return;
	table = go_table_find(image->elf);
	for (uint64_t i = 0; i < table.words[GO_NR_FUNCTIONS]; i++) {
		struct go_function function = go_table_function(&table, i);

		if (function.name)
			symtab_add(symtab, object, function.name, function.start, function.end);
	}
}
