// SPDX-License-Identifier: GPL-2.0
/*
 * Each entry of the list of functions has a start and the offset of a description. One more ends
 * the last.
 */
#include <string.h>

#include "symbols/go_table.h"
#include "symbols/image.h"
#include "util/alloc.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define ENTRY_BYTES 8

/* In a description. From 1.20 on, four more bytes come before the flags. */
#define FIELD_NAME 4
#define FIELD_FRAME_SIZES 16
#define FIELD_FLAGS 37
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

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
	for (size_t i = 0; i < GO_NR_WORDS; i++)
		words[i] = number_at(table, 8 + i * word_size, word_size);
	return words[GO_NAMES] < words[GO_UNITS] && words[GO_UNITS] < words[GO_FUNCTIONS] &&
	       words[GO_FUNCTIONS] < table->size &&
	       words[GO_NR_FUNCTIONS] < (table->size - words[GO_FUNCTIONS]) / ENTRY_BYTES;
}

/* In a position-independent program the table can lie among other data. */
struct go_table go_table_find(Elf *elf)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".data.rel.ro" };
	size_t word_size = gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT);
	GElf_Shdr header, text;

	if (!find_elf_section(elf, ".go.buildinfo", &header) ||
	    !find_elf_section(elf, ".text", &text))
		return (struct go_table){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const Elf_Data *data =
			elf_rawdata(find_elf_section(elf, sections[i], &header), NULL);

		for (size_t at = 0; data && data->d_buf && at < data->d_size; at += word_size) {
			struct go_table table = { (uint8_t *)data->d_buf + at, data->d_size - at };

			if (!read_header(&table, word_size))
				continue;
			table.words[GO_TEXT] = table.words[GO_TEXT] ?: text.sh_addr;
			return table;
		}
	}
	return (struct go_table){ 0 };
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->words[GO_TEXT] +
	       number_at(table, table->words[GO_FUNCTIONS] + index * ENTRY_BYTES, 4);
}

static uint64_t description_of(const struct go_table *table, uint64_t index)
{
	uint64_t list = table->words[GO_FUNCTIONS];

	return list + number_at(table, list + index * ENTRY_BYTES + 4, 4);
}

struct go_function go_table_function(const struct go_table *table, uint64_t index)
{
	const uint64_t *words = table->words;
	uint64_t name =
		words[GO_NAMES] + number_at(table, description_of(table, index) + FIELD_NAME, 4);
	bool named = name < words[GO_UNITS] &&
		     memchr(table->bytes + name, 0, words[GO_UNITS] - name);

	return (struct go_function){ named ? (const char *)table->bytes + name : NULL,
				     start_of(table, index), start_of(table, index + 1) };
}

static uint32_t next_varint(const struct go_table *table, uint64_t *at)
{
	uint32_t value = 0, byte = 0x80;

	for (unsigned int shift = 0; byte & 0x80 && shift < 32; shift += 7) {
		byte = number_at(table, (*at)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Pairs of a change in zigzag form, from -1, and the instructions that it holds for. 0 ends them. */
static bool value_at(const struct go_table *table, uint64_t at, uint64_t into, uint32_t *value)
{
	uint64_t quantum = number_at(table, 6, 1), end = 0;

	*value = UINT32_MAX;
	for (uint32_t change; (change = next_varint(table, &at));) {
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		end += next_varint(table, &at) * quantum;
		if (into < end)
			return true;
	}
	return false;
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
	uint64_t low = 0, high = table->words[GO_NR_FUNCTIONS], description, sizes, flags;

	if (!high || address < start_of(table, low) || address >= start_of(table, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		*(start_of(table, middle) <= address ? &low : &high) = middle;
	}
	description = description_of(table, low);
	sizes = number_at(table, description + FIELD_FRAME_SIZES, 4);
	if (number_at(table, 0, 4) == MAGIC_1_20)
		description += 4;
	flags = number_at(table, description + FIELD_FLAGS, 1);
	frame->is_outermost = flags & FLAG_TOP_FRAME;
	frame->switches_stacks = flags & FLAG_WRITES_SP;
	return sizes && value_at(table, table->words[GO_PC_TABLES] + sizes,
				 address - start_of(table, low), &frame->size);
}
