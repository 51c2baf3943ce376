// SPDX-License-Identifier: GPL-2.0
/* Fuzzes the unwinder. An input is registers, a stack, and then an ELF file with its CFI. */
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/unwind.h"
#include "symbols/unwind_table.h"
#include "util/alloc.h"

#define STACK_BYTES 640
#define MAX_FRAMES 64
/* Small addresses, which mutations will hit. */
#define CODE_BYTES 0x800
#define JIT_BYTES 0x100

/* libelf 0.188 loses the section names of some damaged files. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so";
}

struct input {
	struct pmustall_user_stack stack;
	uint64_t words[STACK_BYTES / sizeof(uint64_t)];
};

struct file {
	const struct unwind_machine *machine;
	const uint8_t *bytes;
	size_t size;
};

static struct unwind_table *read_table(void *context, void *object)
{
	const struct file *file = object;
	int fd = memfd_create("input", 0);

	if (write(fd, file->bytes, file->size) != (ssize_t)file->size)
		abort();
	return unwind_table_read(file->machine, fd);
}

/* Whatever the stack holds, only addresses of code may leave the unwinder. */
static void check(const struct unwind *unwind, enum chain_end end)
{
	if (end < CHAIN_COMPLETE || end >= NR_CHAIN_ENDS || unwind->nr > unwind->max)
		abort();
	for (size_t i = 0; i < unwind->nr; i++)
		if (!maps_find(unwind->maps, unwind->returns[i] - 1))
			abort();
}

static void unwind_everywhere(struct input *input, struct file *file)
{
	struct maps maps = { 0 };
	struct unwind unwind = {
		.machine = file->machine,
		.rules = unwind_rules_new(read_table, NULL),
		.maps = &maps,
		.stack = &input->stack,
		.stack_bytes = STACK_BYTES,
		.by_pointer = input->words,
		.nr_by_pointer = 8,
		.returns = xcalloc(MAX_FRAMES, sizeof(uint64_t)),
		.max = MAX_FRAMES,
	};

	maps_insert(&maps, &(struct map){ .end = CODE_BYTES, .object = file });
	maps_insert(&maps, &(struct map){ .start = CODE_BYTES, .end = CODE_BYTES + JIT_BYTES });
	for (unsigned int i = 0; i < 24; i++, input->stack.ip += 5)
		check(&unwind, unwind_stack(&unwind));
	free(unwind.returns);
	unwind_rules_free(unwind.rules);
	maps_clear(&maps);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input;
	Elf64_Ehdr header;
	struct file file;

	if (size < sizeof(input) + sizeof(header))
		return 0;
	memcpy(&input, data, sizeof(input));
	memcpy(&header, data + sizeof(input), sizeof(header));
	file = (struct file){ unwind_machine(header.e_machine) ?: unwind_machine(EM_X86_64),
			      data + sizeof(input), size - sizeof(input) };
	unwind_everywhere(&input, &file);
	return 0;
}
