/* SPDX-License-Identifier: GPL-2.0 */
/* A file of the source tree as a string in the program. */
#ifndef UTIL_EMBED_H
#define UTIL_EMBED_H

/* Defines @name, to be declared as an extern array. @path is from tools/, and the object needs a rule that depends on it. */
#define EMBED(name, path)                                                                     \
	__asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" path "\"\n" \
		".byte 0\n.popsection")

#endif
