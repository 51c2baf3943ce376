// SPDX-License-Identifier: GPL-2.0
/* Opens ELF files through libdw, and finds their debug files without asking the network. */
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/image.h"
#include "trace/info.h"
#include "util/alloc.h"
#include "util/regular.h"

#define DEBUG_ROOT "/usr/lib/debug"

int open_regular_file(const char *root, const char *path)
{
	char *whole = xasprintf("%s%s", root ?: "", path);
	int fd = file_open_regular(whole);

	free(whole);
	return fd;
}

bool image_has_build_id(const struct image *image, const uint8_t *id, size_t size)
{
	const void *own;

	/* A trace keeps the start of an ID that is longer than SHA-1's. */
	return dwelf_elf_gnu_build_id(image->elf, &own) >= (ssize_t)size && !memcmp(own, id, size);
}

/* Frees @path. Only a file with the image's build ID will do. */
static int open_debug_file(const struct image *image, const char *root, char *path)
{
	int fd = open_regular_file(root, path);
	const void *id;
	ssize_t size;
	bool matches;
	Elf *elf;

	free(path);
	if (fd < 0)
		return -1;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	size = dwelf_elf_gnu_build_id(elf, &id);
	matches = size > 0 && image_has_build_id(image, id, size);
	elf_end(elf);
	if (matches)
		return fd;
	close(fd);
	return -1;
}

static int open_by_build_id(const struct image *image, const char *root)
{
	struct build_id_text hex;
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);

	if (size < 2)
		return -1;
	hex = trace_build_id_text(id, size);
	return open_debug_file(image, root,
			       xasprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex.text,
					 hex.text + 2));
}

static int open_by_debug_link(const struct image *image, const char *link)
{
	static const char *const places[] = { "%.*s/%s", "%.*s/.debug/%s", DEBUG_ROOT "%.*s/%s" };
	const char *slash = strrchr(image->path, '/');
	int fd = -1;

	for (size_t i = 0; link && slash && fd < 0 && i < ARRAY_SIZE(places); i++)
		fd = open_debug_file(image, image->search->symfs,
				     xasprintf(places[i], (int)(slash - image->path), image->path,
					       link));
	return fd;
}

static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word crc, char **found)
{
	struct image *image = *data;
	int fd;

	/* A second call asks for dwz's shared file, which libdw then finds by itself. */
	if (image->debug_file_sought)
		return -1;
	image->debug_file_sought = true;

	fd = open_by_build_id(image, image->search->symfs);
	if (fd < 0 && image->search->symfs)
		fd = open_by_build_id(image, NULL);
	if (fd < 0)
		fd = open_by_debug_link(image, link);
	if (fd < 0 && image->search->debuginfod)
		fd = dwfl_standard_find_debuginfo(module, data, name, base, NULL, NULL, 0, found);
	return fd;
}

struct image *image_open(int fd, const char *path, const struct search_options *search)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	struct image *image = xcalloc(1, sizeof(*image));
	GElf_Ehdr header;
	void **data;

	image->path = path;
	image->search = search;
	image->session = allocated(dwfl_begin(&callbacks));
	image->module = dwfl_report_elf(image->session, path, path, fd, 0, true);
	dwfl_report_end(image->session, NULL, NULL);
	if (image->module) {
		dwfl_module_info(image->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
		*data = image;
		image->elf = dwfl_module_getelf(image->module, &image->bias);
	} else {
		close(fd);
	}
	if (!image->elf || !gelf_getehdr(image->elf, &header)) {
		image_close(image);
		return NULL;
	}
	image->machine = header.e_machine;
	return image;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	dwfl_end(image->session);
	free(image->ranges);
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
