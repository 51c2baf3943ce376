// SPDX-License-Identifier: GPL-2.0
/*
 * libdw makes room for every register up to the highest that an instruction names, and copies them
 * all for each remembered state. Five bytes of garbage thus cost a gigabyte at each look-up, so a
 * section is skimmed for such things before libdw gets it.
 */
#include <dwarf.h>
#include <string.h>

#include "symbols/image.h"
#include "symbols/unwind_table.h"

/* Several times what any compiler uses. */
#define MAX_REGISTER 1023
#define MAX_REMEMBERED 256

struct cursor {
	const uint8_t *at, *end;
};

static void skip(struct cursor *cursor, uint64_t bytes)
{
	cursor->at = bytes < (uint64_t)(cursor->end - cursor->at) ? cursor->at + bytes :
								    cursor->end;
}

static uint8_t next_byte(struct cursor *cursor)
{
	return cursor->at < cursor->end ? *cursor->at++ : 0;
}

static uint64_t next_leb128(struct cursor *cursor)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned int shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = next_byte(cursor);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* 0 if it varies, which no compiler's does. */
static size_t pointer_size(uint8_t encoding)
{
	static const uint8_t sizes[8] = { [DW_EH_PE_absptr] = 8,
					  [DW_EH_PE_udata2] = 2,
					  [DW_EH_PE_udata4] = 4,
					  [DW_EH_PE_udata8] = 8 };

	return sizes[encoding % 8];
}

/* That of the addresses in @cie's FDEs. */
static size_t address_size(const Dwarf_CIE *cie)
{
	struct cursor data = { cie->augmentation_data, cie->augmentation_data };

	if (*cie->augmentation == 'z')
		data.end += cie->augmentation_data_size;
	for (const char *letter = cie->augmentation; *letter && data.at < data.end; letter++) {
		if (*letter == 'R')
			return pointer_size(next_byte(&data));
		if (*letter == 'P')
			skip(&data, pointer_size(next_byte(&data)));
		else if (*letter == 'L')
			skip(&data, 1);
	}
	return pointer_size(DW_EH_PE_absptr);
}

/* r is a register, n another number, b a block, a an address, and a digit so many bytes. */
static const char *operands_of(uint8_t opcode)
{
	static const char *const operands[DW_CFA_advance_loc] = {
		[DW_CFA_set_loc] = "a",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rn",
		[DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (opcode < DW_CFA_advance_loc)
		return operands[opcode] ?: "";
	return opcode >= DW_CFA_offset && opcode < DW_CFA_restore ? "n" : "";
}

static bool are_modest(struct cursor code, size_t address_bytes)
{
	int remembered = 0;

	while (code.at < code.end) {
		uint8_t opcode = *code.at++;

		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		if (remembered > MAX_REMEMBERED)
			return false;
		for (const char *kind = operands_of(opcode); *kind; kind++) {
			if (*kind == 'r' && next_leb128(&code) > MAX_REGISTER)
				return false;
			if (*kind == 'n')
				next_leb128(&code);
			else if (*kind == 'b')
				skip(&code, next_leb128(&code));
			else if (*kind != 'r')
				skip(&code, *kind == 'a' ? address_bytes : (size_t)(*kind - '0'));
		}
	}
	return true;
}

struct section {
	const unsigned char *ident;
	Elf_Data *data;
	bool is_eh_frame;
	/* The CIE that was last used: */
	Dwarf_Off cie_offset;
	size_t address_bytes;
	bool has_augmentation;
};

static bool use_cie(struct section *section, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *cie = &entry.cie;
	Dwarf_Off next;

	if (offset == section->cie_offset)
		return true;
	if (dwarf_next_cfi(section->ident, section->data, section->is_eh_frame, offset, &next,
			   &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return false;
	section->cie_offset = offset;
	section->address_bytes = address_size(cie);
	section->has_augmentation = *cie->augmentation == 'z';
	return section->address_bytes && cie->return_address_register <= MAX_REGISTER &&
	       (section->has_augmentation || !cie->fde_augmentation_data_size) &&
	       are_modest((struct cursor){ cie->initial_instructions,
					   cie->initial_instructions_end },
			  section->address_bytes);
}

static bool is_modest_fde(struct section *section, const Dwarf_FDE *fde)
{
	struct cursor code = { fde->start, fde->end };

	if (!use_cie(section, fde->CIE_pointer))
		return false;
	skip(&code, 2 * section->address_bytes);
	if (section->has_augmentation)
		skip(&code, next_leb128(&code));
	return are_modest(code, section->address_bytes);
}

bool unwind_section_is_sound(Elf *elf, const char *name)
{
	GElf_Shdr header;
	struct section section = {
		.ident = (const unsigned char *)elf_getident(elf, NULL),
		.data = elf_getdata(find_elf_section(elf, name, &header), NULL),
		.is_eh_frame = !strcmp(name, ".eh_frame"),
		.cie_offset = (Dwarf_Off)-1,
	};

	if (!section.data || !section.data->d_buf)
		return false;
	for (Dwarf_Off at = 0, next; at < section.data->d_size; at = next) {
		Dwarf_CFI_Entry entry;
		int result = dwarf_next_cfi(section.ident, section.data, section.is_eh_frame, at,
					    &next, &entry);

		/* The index can lead past a terminator. */
		if (result > 0)
			next = at + sizeof(uint32_t);
		else if (result ||
			 (!dwarf_cfi_cie_p(&entry) && !is_modest_fde(&section, &entry.fde)))
			return false;
	}
	return true;
}
