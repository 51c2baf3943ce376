// SPDX-License-Identifier: GPL-2.0
/*
 * Turns libdw's rows into rules. The file is read, not mapped: one that is overwritten while we
 * record would raise SIGBUS.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/go_table.h"
#include "symbols/unwind_table.h"
#include "util/alloc.h"

/* The dynamic linker's start-up code has no CFI, and makes its last call within this. */
#define ENTRY_BYTES 128

#define WORD ((int64_t)sizeof(uint64_t))

struct code_range {
	uint64_t offset, size, address;
};

struct unwind_table {
	const struct unwind_machine *machine;
	Elf *elf; /* NULL if it is borrowed */
	size_t bytes;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct go_table go;
	uint64_t entry; /* 0 if it has none, or CFI covers it */
	struct code_range *segments;
	size_t nr_segments;
	struct code_range *stubs;
	size_t nr_stubs;
};

static void add_range(struct code_range **ranges, size_t *nr, struct code_range range)
{
	*ranges = array_grow(*ranges, *nr, sizeof(range));
	(*ranges)[(*nr)++] = range;
}

static const struct code_range *find_range(const struct code_range *ranges, size_t nr,
					   uint64_t offset)
{
	for (size_t i = 0; i < nr; i++)
		if (offset - ranges[i].offset < ranges[i].size)
			return &ranges[i];
	return NULL;
}

/* Returns whether there is a .debug_frame. */
static bool scan_sections(struct unwind_table *table)
{
	bool has_debug_frame = false;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	while (!elf_getshdrstrndx(table->elf, &names) &&
	       (section = elf_nextscn(table->elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(table->elf, names, header.sh_name) ?: "";

		if (!strncmp(name, ".plt", strlen(".plt")) || !strcmp(name, ".iplt")) {
			add_range(&table->stubs, &table->nr_stubs,
				  (struct code_range){ header.sh_offset, header.sh_size });
		} else if (!strcmp(name, ".debug_frame")) {
			has_debug_frame = true;
			table->bytes += header.sh_size;
		} else if (!strcmp(name, ".eh_frame")) {
			table->bytes += header.sh_size;
		} else if (strstr(name, "debug")) {
			/* libdw would read and unpack all of these, which can take gigabytes. */
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
	return has_debug_frame;
}

/* Free it. */
static Dwarf_Frame *find_row(const struct unwind_table *table, uint64_t address)
{
	Dwarf_Frame *row;

	if (!dwarf_cfi_addrframe(table->eh_frame, address, &row) ||
	    !dwarf_cfi_addrframe(table->debug_frame, address, &row))
		return row;
	return NULL;
}

/* Returns false for a file that is not of this machine. */
static bool read_tables(struct unwind_table *table, Elf *elf)
{
	GElf_Ehdr header;
	Dwarf_Frame *row;

	if (!gelf_getehdr(elf, &header) || header.e_machine != table->machine->id ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	if (unwind_section_is_sound(elf, ".eh_frame"))
		table->eh_frame = dwarf_getcfi_elf(elf);
	table->go = go_table_find(elf);
	table->bytes += table->go.size;
	row = find_row(table, header.e_entry);
	table->entry = row ? 0 : header.e_entry;
	free(row);
	return true;
}

static void read_the_rest(struct unwind_table *table)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(table->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			add_range(&table->segments, &table->nr_segments,
				  (struct code_range){ header.p_offset, header.p_filesz,
						       header.p_vaddr });
	/* Go's says neither where the frame pointer is saved, nor where a stack ends. */
	if (scan_sections(table) && !table->go.size)
		table->dwarf = dwarf_begin_elf(table->elf, DWARF_C_READ, NULL);
	if (table->dwarf && unwind_section_is_sound(table->elf, ".debug_frame"))
		table->debug_frame = dwarf_getcfi(table->dwarf);
}

struct unwind_table *unwind_table_read(const struct unwind_machine *machine, int fd)
{
	struct unwind_table *table = xcalloc(1, sizeof(*table));

	table->machine = machine;
	if (fd < 0)
		return table;
	table->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (read_tables(table, table->elf))
		read_the_rest(table);
	elf_cntl(table->elf, ELF_C_FDDONE);
	close(fd);
	return table;
}

struct unwind_table *unwind_table_borrow(const struct unwind_machine *machine, Elf *elf)
{
	struct unwind_table *table = xcalloc(1, sizeof(*table));

	table->machine = machine;
	if (read_tables(table, elf))
		add_range(&table->segments, &table->nr_segments,
			  (struct code_range){ .size = UINT64_MAX });
	return table;
}

size_t unwind_table_bytes(const struct unwind_table *table)
{
	return table->bytes;
}

void unwind_table_free(void *value)
{
	struct unwind_table *table = value;

	dwarf_cfi_end(table->eh_frame);
	dwarf_end(table->dwarf);
	elf_end(table->elf);
	free(table->segments);
	free(table->stubs);
	free(table);
}

/* libdw gives even a plain offset as an expression, which lasts no longer than the row. */
static struct unwind_location location_of(const Dwarf_Op *ops, size_t nr, bool is_plain)
{
	struct unwind_location location = { .base = UNWIND_CFA, .in_memory = true };

	if (ops[nr - 1].atom == DW_OP_stack_value) {
		location.in_memory = false;
		nr--;
	}
	if (!is_plain) {
		location.ops = ops;
		location.nr_ops = nr;
	} else if (ops->atom == DW_OP_regx) {
		location.base = ops->number < UNWIND_REGISTERS ? ops->number : UINT8_MAX;
		location.in_memory = false;
	} else if (nr > 1) {
		location.offset = (int64_t)ops[1].number;
	}
	return location;
}

static bool read_cfa(Dwarf_Frame *row, struct unwind_location *cfa)
{
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_frame_cfa(row, &ops, &nr) || !nr)
		return false;
	if (nr > 1 || ops->atom != DW_OP_bregx) {
		*cfa = (struct unwind_location){ ops, nr };
		return true;
	}
	*cfa = (struct unwind_location){ .base = ops->number, .offset = (int64_t)ops->number2 };
	return ops->number < UNWIND_REGISTERS;
}

/* An undefined register is left as it is. libdw 0.188 says that of an untouched RBX, too. */
static enum unwind_kind read_row(const struct unwind_machine *machine, Dwarf_Frame *row,
				 struct unwind_rule *rule)
{
	bool is_signal;
	int ra = dwarf_frame_info(row, NULL, NULL, &is_signal);

	for (int number = 0; number < machine->nr_registers; number++) {
		struct unwind_location *saved = &rule->saved[rule->nr_saved];
		int column = number == machine->ra ? ra : number;
		Dwarf_Op plain[3], *ops;
		size_t nr;

		if (dwarf_frame_register(row, column, plain, &ops, &nr))
			return UNWIND_NO_CFI;
		if (!nr && ops && number == machine->ra)
			return UNWIND_OUTERMOST;
		if (nr)
			*saved = location_of(ops, nr, ops == plain);
		else if (column != number && column < machine->nr_registers)
			*saved = (struct unwind_location){ .base = column };
		else
			continue;
		saved->target = number;
		rule->nr_saved++;
	}
	if (!read_cfa(row, &rule->cfa))
		return UNWIND_NO_CFI;
	return is_signal ? UNWIND_SIGNAL : UNWIND_CALL;
}

/* x86 code may save BP like any register, so there the CFA must also be reckoned from it. */
static void find_frame_record(const struct unwind_machine *machine, struct unwind_rule *rule)
{
	const struct unwind_location *fp = NULL, *ra = NULL;

	for (unsigned int i = 0; i < rule->nr_saved; i++) {
		const struct unwind_location *saved = &rule->saved[i];

		if (saved->in_memory && !saved->ops && saved->target == machine->fp)
			fp = saved;
		if (saved->in_memory && !saved->ops && saved->target == machine->ra)
			ra = saved;
	}
	rule->keeps_frame_pointer = fp && ra &&
				    (uint64_t)ra->offset - fp->offset == sizeof(uint64_t) &&
				    (machine->has_link_register || rule->cfa.base == machine->fp);
	rule->frame_offset = fp ? fp->offset : 0;
}

static void add_slot(struct unwind_rule *rule, uint8_t target, int64_t offset)
{
	rule->saved[rule->nr_saved++] = (struct unwind_location){
		.target = target, .base = UNWIND_CFA, .in_memory = true, .offset = offset
	};
}

/* Code that has not touched the stack. A PLT stub is such, though not every linker says so. */
static void describe_frameless(const struct unwind_machine *machine, struct unwind_rule *rule)
{
	rule->kind = UNWIND_CALL;
	rule->cfa = (struct unwind_location){ .base = machine->sp };
	if (machine->has_link_register)
		return;
	rule->cfa.offset = WORD;
	add_slot(rule, machine->ra, -WORD);
}

/* Every Go function with a frame has a record: at its top on x86, and just below it on Arm. */
static void describe_go(const struct unwind_machine *machine, const struct go_frame *frame,
			struct unwind_rule *rule)
{
	int64_t size = frame->size;

	rule->is_go = true;
	rule->keeps_frame_pointer = size;
	if (frame->is_outermost)
		rule->kind = UNWIND_OUTERMOST;
	if (frame->is_outermost || frame->switches_stacks)
		return;
	describe_frameless(machine, rule);
	if (!size)
		return;
	rule->cfa.offset += size;
	rule->frame_offset = machine->has_link_register ? -size - WORD : -2 * WORD;
	add_slot(rule, machine->fp, rule->frame_offset);
	if (machine->has_link_register)
		add_slot(rule, machine->ra, -size);
}

struct unwind_rule *unwind_table_rule(const struct unwind_table *table, uint64_t offset)
{
	const struct code_range *segment = find_range(table->segments, table->nr_segments, offset);
	uint64_t address = segment ? offset - segment->offset + segment->address : 0;
	Dwarf_Frame *row = segment ? find_row(table, address) : NULL;
	union {
		struct unwind_rule rule;
		char room[sizeof(struct unwind_rule) +
			  UNWIND_REGISTERS * sizeof(struct unwind_location)];
	} made;
	struct unwind_rule *rule = memset(&made, 0, sizeof(*rule));
	struct go_frame go;
	size_t size;

	if (row)
		rule->kind = read_row(table->machine, row, rule);
	else if (segment && go_table_frame(&table->go, address, &go))
		describe_go(table->machine, &go, rule);
	else if (find_range(table->stubs, table->nr_stubs, offset))
		describe_frameless(table->machine, rule);
	else if (table->entry && address - table->entry < ENTRY_BYTES)
		rule->kind = UNWIND_ENTRY;
	if (row && rule->kind == UNWIND_CALL)
		find_frame_record(table->machine, rule);
	free(row);
	size = sizeof(*rule) + rule->nr_saved * sizeof(*rule->saved);
	return memcpy(allocated(malloc(size)), rule, size);
}
