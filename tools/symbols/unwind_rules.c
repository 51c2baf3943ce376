// SPDX-License-Identifier: GPL-2.0
/* The cache of rules, by file and offset, which all processes share. Its size has a limit. */
#include <stdlib.h>

#include "symbols/unwind_table.h"
#include "util/hash.h"

/* At a limit all rules or tables are dropped, and those that are still in use are made again. */
#define MAX_RULES 32000
#define MAX_TABLES 2048
#define MAX_TABLE_BYTES (256U << 20)

struct unwind_rules {
	struct unwind_table *(*make_table)(void *context, void *file);
	void *context;
	struct hash_table tables, cache;
	size_t table_bytes;
};

const struct unwind_machine *unwind_machine(unsigned int id)
{
	static const struct unwind_machine machines[] = {
		{ EM_X86_64, .nr_registers = 17, .sp = 7, .fp = 6, .ra = 16 },
		{ EM_AARCH64, .nr_registers = 32, .sp = 31, .fp = 29, .ra = 30, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].id == id)
			return &machines[i];
	return NULL;
}

struct unwind_rules *unwind_rules_new(struct unwind_table *(*make_table)(void *context, void *file),
				      void *context)
{
	struct unwind_rules *rules = xcalloc(1, sizeof(*rules));

	elf_version(EV_CURRENT);
	rules->make_table = make_table;
	rules->context = context;
	return rules;
}

static void drop_tables(struct unwind_rules *rules)
{
	hash_clear(&rules->cache, free);
	hash_clear(&rules->tables, unwind_table_free);
	rules->table_bytes = 0;
}

void unwind_rules_free(struct unwind_rules *rules)
{
	if (rules)
		drop_tables(rules);
	free(rules);
}

static const struct unwind_table *table_of(struct unwind_rules *rules, void *file)
{
	struct unwind_table *table = hash_get(&rules->tables, (uintptr_t)file, 0);

	if (table)
		return table;
	if (rules->tables.nr == MAX_TABLES || rules->table_bytes > MAX_TABLE_BYTES)
		drop_tables(rules);
	table = rules->make_table(rules->context, file);
	rules->table_bytes += unwind_table_bytes(table);
	return hash_set(&rules->tables, (uintptr_t)file, 0, table);
}

const struct unwind_rule *unwind_rule_at(struct unwind_rules *rules, void *file, uint64_t offset)
{
	static const struct unwind_rule none = { UNWIND_NO_CFI };
	const struct unwind_rule *rule = file ? hash_get(&rules->cache, (uintptr_t)file, offset) :
						&none;

	if (rule)
		return rule;
	if (rules->cache.nr == MAX_RULES)
		hash_clear(&rules->cache, free);
	return hash_set(&rules->cache, (uintptr_t)file, offset,
			unwind_table_rule(table_of(rules, file), offset));
}
