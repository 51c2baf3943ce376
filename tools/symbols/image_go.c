// SPDX-License-Identifier: GPL-2.0
/* The function table that Go's runtime needs, and that stripping therefore leaves. */
#include <string.h>

#include "symbols/image.h"
#include "util/alloc.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* After the magic, two zeroes, the least instruction size and the word size come these words. */
enum {
	NR_FUNCTIONS,
	NR_FILES,
	TEXT,
	NAMES,
	UNITS,
	FILES,
	PC_TABLES,
	FUNCTIONS,
	NR_WORDS
};

struct go_table {
	const uint8_t *bytes;
	size_t size;
	uint64_t words[NR_WORDS];
};

/* 0 beyond the end. */
static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	if (offset < table->size && size <= table->size - offset)
		memcpy(&number, table->bytes + offset, size);
	return number;
}

static bool read_header(struct go_table *table, size_t word_size)
{
	uint64_t magic = number_at(table, 0, 6), *words = table->words;

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || number_at(table, 7, 1) != word_size)
		return false;
	for (size_t i = 0; i < NR_WORDS; i++)
		words[i] = number_at(table, 8 + i * word_size, word_size);
	return words[NAMES] < words[UNITS] && words[UNITS] < words[FUNCTIONS] &&
	       words[FUNCTIONS] < table->size &&
	       words[NR_FUNCTIONS] < (table->size - words[FUNCTIONS]) / 8;
}

/* In a position-independent program the table can lie among other data. */
static bool find_table(struct image *image, struct go_table *table)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".data.rel.ro" };
	size_t word_size = gelf_fsize(image->elf, ELF_T_ADDR, 1, EV_CURRENT);
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!find_elf_section(image->elf, sections[i], &header))
			continue;
		for (uint64_t at = 0; at < header.sh_size; at += word_size) {
			table->bytes = image_bytes(image, header.sh_addr + at, &table->size);
			if (!table->bytes)
				break;
			if (read_header(table, word_size))
				return true;
		}
	}
	return false;
}

/* Each entry has a function's start and the offset of its description. One more ends the last. */
void image_add_go_functions(struct image *image, struct symtab *symtab, struct object *object)
{
	struct go_table table;
	const uint64_t *words = table.words;
	GElf_Shdr header;
	uint64_t text;

	if (!find_elf_section(image->elf, ".go.buildinfo", &header) ||
	    find_elf_section(image->elf, ".symtab", &header) ||
	    !find_elf_section(image->elf, ".text", &header) || !find_table(image, &table))
		return;
	text = words[TEXT] ?: header.sh_addr;
	for (uint64_t i = 0, at = words[FUNCTIONS]; i < words[NR_FUNCTIONS]; i++, at += 8) {
		uint64_t description = words[FUNCTIONS] + number_at(&table, at + 4, 4);
		uint64_t name = words[NAMES] + number_at(&table, description + 4, 4);

		if (name < words[UNITS] && memchr(table.bytes + name, 0, words[UNITS] - name))
			symtab_add(symtab, object, (const char *)table.bytes + name,
				   text + number_at(&table, at, 4),
				   text + number_at(&table, at + 8, 4));
	}
}
