// SPDX-License-Identifier: GPL-2.0
/* Answers for one address what /proc/kallsyms would, without printing all of it. */
#include <linux/capability.h>
#include <linux/kallsyms.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/user_namespace.h>

#include "symbol.h"

/*
 * The rule of /proc/kallsyms is not exported. CAP_SYSLOG satisfies it unless kptr_restrict
 * is 2, and then %pK prints zeroes.
 */
static bool may_see_names(const struct file *file)
{
	char text[2 * sizeof(long) + 1];

	if (!file_ns_capable(file, &init_user_ns, CAP_SYSLOG) ||
	    security_locked_down(LOCKDOWN_PERF))
		return false;
	snprintf(text, sizeof(text), "%pK", file);
	return text[strspn(text, "0")];
}

/* "NAME+0xOFFSET/0xLENGTH [MODULE]", or only a number if the address has no symbol. */
static int parse_symbol(char *text, struct pmustall_symbol *symbol)
{
	char *name = strsep(&text, "+"), *numbers = strsep(&text, "[");
	u64 offset;

	if (!numbers || sscanf(numbers, "%llx/%llx", &offset, &symbol->length) != 2)
		return -ENOENT;
	strscpy(symbol->name, name, sizeof(symbol->name));
	if (text)
		strscpy(symbol->module, strsep(&text, "]"), sizeof(symbol->module));
	symbol->start = symbol->address - offset;
	return symbol->length > offset ? 0 : -ENOENT;
}

int pmustall_find_symbol(const struct file *file, struct pmustall_symbol *symbol)
{
	char *text;
	int error;

	if (symbol->reserved)
		return -EINVAL;
	if (!may_see_names(file))
		return -EPERM;
	if (symbol->address != (unsigned long)symbol->address)
		return -ENOENT;
	text = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	memset_startat(symbol, 0, start);
	sprint_symbol(text, symbol->address);
	error = parse_symbol(text, symbol);
	kfree(text);
	return error;
}
