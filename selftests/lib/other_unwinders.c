// SPDX-License-Identifier: GPL-2.0
/* Stacks never reach a trace, so libdw gets them from the recorder's call of our unwinder. */
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "must.h"
#include "other_unwinders.h"
#include "record/chains.h"
#include "run.h"
#include "symbols/unwind.h"
#include "symbols/unwind_frame.h"
#include "symbols/unwind_table.h"
#include "util/alloc.h"

#define STRIDE 16
#define MAX_SHOWN 5

/* The linker's --wrap. */
struct chains *real_new(struct follower *follower, unsigned int max) asm("__real_chains_new");
struct chains *our_new(struct follower *follower, unsigned int max) asm("__wrap_chains_new");
enum chain_end real_unwind(struct unwind *unwind) asm("__real_unwind_stack");
enum chain_end our_unwind(struct unwind *unwind) asm("__wrap_unwind_stack");

static struct binaries *binaries;
static struct chain_counts counts;

struct comparison {
	const struct unwind *ours;
	struct unwind_frame copy;
	size_t nr; /* frames that libdw has given */
	bool differs;
};

static pid_t next_thread(Dwfl *dwfl, void *comparison, void **thread)
{
	bool first = !*thread;

	*thread = comparison;
	return first;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *value, void *data)
{
	struct comparison *comparison = data;

	/* perf events do not copy the red zone, where the rule of a popped register points. */
	*value = comparison->ours->stack->regs[comparison->ours->machine->fp];
	return unwind_read(&comparison->copy, address, value) ||
	       comparison->copy.start - address <= 128;
}

static bool set_registers(Dwfl_Thread *thread, void *data)
{
	const struct unwind *ours = ((struct comparison *)data)->ours;

	dwfl_thread_state_register_pc(thread, ours->stack->ip);
	return dwfl_thread_state_registers(thread, 0, ours->machine->nr_registers,
					   (const Dwarf_Word *)ours->stack->regs);
}

/* Ours are one more where the frame made no call. */
static int compare_frame(Dwfl_Frame *frame, void *data)
{
	struct comparison *comparison = data;
	size_t index = comparison->nr++;
	bool interrupted;
	Dwarf_Addr pc;

	MUST(dwfl_frame_pc(frame, &pc, &interrupted));
	comparison->differs = index && (index > comparison->ours->nr ||
					comparison->ours->returns[index - 1] != pc + interrupted);
	return comparison->differs;
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

/* Returns whether libdw has CFI for @address. */
static bool report_file(Dwfl *dwfl, const struct map *map, uint64_t address)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
	int fd = module || !map || !map->object ? -1 : binaries_open(binaries, map->object);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	Dwarf_Frame *row;
	Dwarf_Addr bias;
	GElf_Phdr code;

	for (int i = 0; !module && map && elf && gelf_getphdr(elf, i, &code); i++) {
		if (code.p_type != PT_LOAD || !(code.p_flags & PF_X))
			continue;
		dwfl_report_begin_add(dwfl);
		module = dwfl_report_elf(dwfl, "", "", dup(fd),
					 map->start - map->offset + code.p_offset - code.p_vaddr,
					 true);
		dwfl_report_end(dwfl, NULL, NULL);
	}
	elf_end(elf);
	close(fd);
	if (!module || !dwfl_module_eh_cfi(module, &bias) ||
	    dwarf_cfi_addrframe(dwfl_module_eh_cfi(module, &bias), address - bias, &row))
		return false;
	free(row);
	return true;
}

static const Dwfl_Callbacks files = { .find_debuginfo = no_debug_file };
static const Dwfl_Thread_Callbacks state = {
	.next_thread = next_thread,
	.memory_read = read_memory,
	.set_initial_registers = set_registers,
};

static void compare_with_libdw(const struct unwind *ours)
{
	struct comparison comparison = { ours,
					 { .stack = (const char *)(ours->stack + 1),
					   .start = ours->stack->start,
					   .size = ours->stack_bytes } };
	Dwfl *dwfl = allocated(dwfl_begin(&files));
	bool has_cfi = true;

	for (size_t i = 0; i <= ours->nr && has_cfi; i++) {
		uint64_t address = i ? ours->returns[i - 1] - 1 : ours->stack->ip;

		has_cfi = report_file(dwfl, maps_find(ours->maps, address), address);
	}
	if (has_cfi) {
		MUST(dwfl_attach_state(dwfl, NULL, 1, &state, &comparison));
		dwfl_getthread_frames(dwfl, 1, compare_frame, &comparison);
		counts.compared++;
		if (!comparison.differs && comparison.nr == ours->nr + 1)
			counts.equal++;
		else if (counts.compared - counts.equal <= MAX_SHOWN)
			printf("# libdw %s at frame %zu of %zu\n",
			       comparison.differs ? "differs" : "stops", comparison.nr,
			       ours->nr + 1);
	}
	dwfl_end(dwfl);
}

struct chains *our_new(struct follower *follower, unsigned int max)
{
	binaries = follower->binaries;
	return real_new(follower, max);
}

enum chain_end our_unwind(struct unwind *unwind)
{
	enum chain_end end = real_unwind(unwind);

	counts.complete += end == CHAIN_COMPLETE;
	if (!(counts.all++ % STRIDE) && end == CHAIN_COMPLETE)
		compare_with_libdw(unwind);
	return end;
}

struct chain_counts record_beside_libdw(char **argv)
{
	cli_command = &record_command;
	MUST(!record_command.run(argv));
	return counts;
}

static struct unwind_table *read_table(void *context, void *path)
{
	return unwind_table_read(unwind_machine(CHAINS_MACHINE), open(path, O_RDONLY | O_CLOEXEC));
}

/*
 * Each sample has a line "OFFSET NAME (PATH)" for each frame, and then an empty one. After some
 * execs perf's chains end just past main(), which is taken to be as good as the start.
 */
struct chain_counts chains_of_perf_data(const char *path)
{
	struct run script = run_command("perf", "script", "-i", path, "-F", "ip,sym,dso",
					"--no-inline", "--no-demangle", "--max-stack", "4096");
	struct unwind_rules *rules = unwind_rules_new(read_table, NULL);
	bool in_user_code = false, at_start = false;
	struct chain_counts perfs = { 0 };
	struct hash_table paths = { 0 };

	MUST(!script.status);
	for (char *rest = script.out, *line; (line = strsep(&rest, "\n"));) {
		uint64_t offset = strtoull(line, NULL, 16);
		char *file = strrchr(line, '(');

		if (!file) {
			perfs.all += in_user_code;
			perfs.complete += at_start;
			in_user_code = at_start = false;
		} else if (!(offset >> 63) && !strstr(file, "kernel")) {
			const char *name = hash_intern(&paths, strtok(file + 1, ")"));
			enum unwind_kind kind = unwind_rule_at(rules, (void *)name, offset)->kind;

			in_user_code = true;
			at_start |= kind == UNWIND_OUTERMOST || kind == UNWIND_ENTRY ||
				    strstr(line, " main (") || strstr(line, " __libc_start_") ||
				    strstr(line, " start_thread (");
		}
	}
	return perfs;
}
