// SPDX-License-Identifier: GPL-2.0
/* Opens ELF files through libdw, and finds their debug files without asking the network. */
#include <elfutils/libdwelf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/cache.h"
#include "symbols/image.h"
#include "trace/info.h"
#include "util/alloc.h"
#include "util/file.h"

#define DEBUG_ROOT "/usr/lib/debug"

int open_regular_file(const char *root, const char *path)
{
	char *whole = xasprintf("%s%s", root ?: "", path);
	int fd = file_open_regular(whole);

	free(whole);
	return fd;
}

void *vdso_bytes(size_t *size)
{
	ElfW(Ehdr) *header = (void *)getauxval(AT_SYSINFO_EHDR);

	/* Its section table comes last. */
	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return header;
}

bool image_has_build_id(const struct image *image, const uint8_t *id, size_t size)
{
	const void *own;

	/* A trace keeps the start of an ID that is longer than SHA-1's. */
	return dwelf_elf_gnu_build_id(image->elf, &own) >= (ssize_t)size && !memcmp(own, id, size);
}

Elf_Scn *find_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	while (!elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) &&
		    !strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			break;
	return section;
}

static bool has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return find_elf_section(elf, ".debug_info", &header) && header.sh_type != SHT_NOBITS;
}

/* What tells the right debug file. */
struct wanted_id {
	const void *bytes; /* a build ID */
	ssize_t size; /* 0 or less for none */
	const GElf_Word *crc; /* of the whole file, from a debug link; or NULL */
};

/* A stripped program has the build ID of its debug file, and may have its name too. */
static bool has_more_than(Elf *elf, const struct image *image)
{
	GElf_Shdr header;

	return has_dwarf(elf) || find_elf_section(elf, ".debug_str", &header) ||
	       (find_elf_section(elf, ".symtab", &header) &&
		!find_elf_section(image->elf, ".symtab", &header));
}

static bool is_wanted(Elf *elf, struct wanted_id wanted)
{
	const void *bytes;
	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &bytes);
	size_t size;

	if (id_size > 0 && wanted.size > 0)
		return id_size == wanted.size && !memcmp(bytes, wanted.bytes, id_size);
	bytes = wanted.crc ? elf_rawfile(elf, &size) : NULL;
	return bytes && crc32_z(0, bytes, size) == *wanted.crc;
}

/* Returns @fd if it is the debug file; else closes it, and returns -1. */
static int accept_debug_file(struct image *image, struct wanted_id wanted, int fd)
{
	bool matches;
	Elf *elf;

	if (fd < 0)
		return -1;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	matches = has_more_than(elf, image) && is_wanted(elf, wanted);
	image->has_dwarf |= matches && has_dwarf(elf);
	elf_end(elf);
	if (matches)
		return fd;
	close(fd);
	return -1;
}

/* Frees @path. */
static int open_debug_file(struct image *image, struct wanted_id wanted, const char *root,
			   char *path)
{
	int fd = open_regular_file(root, path);

	free(path);
	return accept_debug_file(image, wanted, fd);
}

static int open_cached(struct image *image, struct wanted_id id, enum cached_part part)
{
	if (id.size <= 0)
		return -1;
	return accept_debug_file(image, id,
				 cache_open(trace_build_id_text(id.bytes, id.size).text, part));
}

static int open_by_build_id(struct image *image, struct wanted_id id, const char *root)
{
	struct build_id_text hex;

	if (id.size < 2)
		return -1;
	hex = trace_build_id_text(id.bytes, id.size);
	return open_debug_file(image, id, root,
			       xasprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex.text,
					 hex.text + 2));
}

/* The file @name in the folder of the image's own, which @format spells. */
static char *beside(const struct image *image, const char *format, const char *name)
{
	const char *slash = strrchr(image->path, '/') ?: image->path;

	return xasprintf(format, (int)(slash - image->path), image->path, name);
}

static int open_by_debug_link(struct image *image, struct wanted_id id, const char *link,
			      const char *root)
{
	static const char *const places[] = { "%.*s/%s", "%.*s/.debug/%s", DEBUG_ROOT "%.*s/%s" };
	int fd = -1;

	for (size_t i = 0; link && fd < 0 && i < ARRAY_SIZE(places); i++) {
		char *path = beside(image, places[i], link);

		fd = accept_debug_file(image, id, open_regular_file(root, path));
		if (fd >= 0 && !image->linked_path)
			image->linked_path = path;
		else
			free(path);
	}
	return fd;
}

static int open_below(struct image *image, struct wanted_id id, const char *link, const char *root)
{
	int fd = open_by_build_id(image, id, root);

	return fd < 0 ? open_by_debug_link(image, id, link, root) : fd;
}

/* dwz's shared file. If this fails, libdw looks beside a debug file by itself. */
static int open_shared_file(struct image *image)
{
	const char *root = image->search->symfs, *path;
	struct wanted_id id = { 0 };
	Dwarf_Addr bias;
	int fd;

	id.size = dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(image->module, &bias), &path,
					       &id.bytes);
	if (id.size <= 0)
		return -1;
	fd = open_by_build_id(image, id, root);
	if (fd >= 0)
		return fd;
	return open_debug_file(image, id, root,
			       *path == '/' ? xstrdup(path) : beside(image, "%.*s/%s", path));
}

static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word crc, char **found)
{
	struct image *image = *data;
	Dwarf_Addr dwarf_bias;
	struct wanted_id id = { .crc = link ? &crc : NULL };
	int fd;

	/* libdw asks for the shared file from within the DWARF that it has already opened. */
	dwfl_module_info(module, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
	if (dwarf_bias != (Dwarf_Addr)-1)
		return open_shared_file(image);

	id.size = dwelf_elf_gnu_build_id(image->elf, &id.bytes);
	fd = open_below(image, id, link, image->search->symfs);
	if (fd < 0 && image->search->symfs)
		fd = open_below(image, id, link, NULL);
	if (fd < 0)
		fd = open_cached(image, id, CACHED_DEBUG_FILE);
	/* The file may have been stripped since it was cached. */
	if (fd < 0)
		fd = open_cached(image, id, CACHED_FILE);
	if (fd < 0 && image->search->debuginfod)
		fd = dwfl_standard_find_debuginfo(module, data, name, base, NULL, NULL, 0, found);
	return fd;
}

static int hand_over_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 char **path, Elf **elf)
{
	const struct image *image = *data;

	*elf = image->elf;
	return -1;
}

/* Closes @fd: a system-wide trace can name more files than a process may have open. */
static Elf *map_elf(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	bool usable = elf_kind(elf) == ELF_K_ELF && !elf_cntl(elf, ELF_C_FDREAD);

	close(fd);
	if (!usable)
		elf_end(elf);
	return usable ? elf : NULL;
}

struct image *image_open(int fd, const char *path, const struct search_options *search)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = hand_over_elf,
		.find_debuginfo = find_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	struct image *image = xcalloc(1, sizeof(*image));
	GElf_Ehdr header;
	void **data;

	image->path = path;
	image->search = search;
	image->session = allocated(dwfl_begin(&callbacks));
	image->module = allocated(dwfl_report_module(image->session, path, 0, UINT64_MAX));
	dwfl_report_end(image->session, NULL, NULL);
	dwfl_module_info(image->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = image;
	image->elf = map_elf(fd);
	if (!image->elf || !dwfl_module_getelf(image->module, &image->bias) ||
	    !gelf_getehdr(image->elf, &header)) {
		image_close(image);
		return NULL;
	}
	image->machine = header.e_machine;
	image->has_dwarf = has_dwarf(image->elf);
	return image;
}

static void free_inlines(void *inlines)
{
	inlines_free(inlines);
}

void image_close(struct image *image)
{
	if (!image)
		return;
	dwfl_end(image->session);
	free(image->linked_path);
	free(image->ranges);
	hash_clear(&image->full_paths, free);
	hash_clear(&image->inlines, free_inlines);
	free(image);
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *size)
{
	size_t file_size;
	const char *file = elf_rawfile(image->elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(image->elf, i, &segment); i++) {
		uint64_t into = address - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || into >= segment.p_filesz ||
		    segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset)
			continue;
		*size = segment.p_filesz - into;
		return (const uint8_t *)file + segment.p_offset + into;
	}
	return NULL;
}
