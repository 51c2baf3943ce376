// SPDX-License-Identifier: GPL-2.0
/*
 * Files are copied, not linked: a link would change with a file that is overwritten in place.
 * Each keeps its date of modification, and its date of access says when it was last recorded.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "symbols/cache.h"
#include "util/alloc.h"
#include "util/file.h"

#define CACHE_BYTES (2ULL << 30)
#define FREE_SPACE_PART 10 /* no file takes more than this part of what is free */

struct cache_key cache_key(const struct trace_map *identity, const char *path)
{
	struct cache_key key;

	if (identity->build_id_size)
		strcpy(key.text,
		       trace_build_id_text(identity->build_id, identity->build_id_size).text);
	else
		snprintf(key.text, sizeof(key.text), "%llu-%llu-%s", identity->file_size,
			 identity->file_mtime, basename(path));
	return key;
}

/* Under sudo the trace goes to the caller, who will report without sudo. NULL otherwise. */
static const struct passwd *sudo_caller(void)
{
	const char *uid = getenv("SUDO_UID");

	return uid && !geteuid() ? getpwuid(strtoul(uid, NULL, 10)) : NULL;
}

static const char *home_folder(void)
{
	const struct passwd *caller = sudo_caller();
	const char *home = caller ? caller->pw_dir : getenv("HOME");

	return home && !access(home, X_OK) ? home : NULL;
}

/* To be freed; NULL if there is no cache. */
static char *cache_folder(void)
{
	const char *chosen = getenv(CACHE_VARIABLE), *caches = getenv("XDG_CACHE_HOME"), *home;

	if (chosen)
		return *chosen ? xstrdup(chosen) : NULL;
	if (caches && *caches == '/')
		return xasprintf("%s/pmustall/build-id", caches);
	home = home_folder();
	return home ? xasprintf("%s/.cache/pmustall/build-id", home) : NULL;
}

static char *entry_path(const char *folder, const char *key, enum cached_part part)
{
	return xasprintf("%s/%s%s", folder, key, part == CACHED_DEBUG_FILE ? ".debug" : "");
}

static int open_and_free(char *path)
{
	int fd = file_open_regular(path);

	free(path);
	return fd;
}

static int open_perfs(const char *home, const char *key, enum cached_part part)
{
	if (!home || strlen(key) <= 2)
		return -1;
	return open_and_free(xasprintf("%s/.debug/.build-id/%.2s/%s/%s", home, key, key + 2,
				       part == CACHED_DEBUG_FILE ? "debug" : "elf"));
}

int cache_open(const char *key, enum cached_part part)
{
	char *folder = cache_folder();
	int fd = folder ? open_and_free(entry_path(folder, key, part)) : -1;

	free(folder);
	if (fd >= 0 || getenv(CACHE_VARIABLE))
		return fd;
	fd = open_perfs(getenv("HOME"), key, part);
	return fd < 0 && sudo_caller() ? open_perfs(home_folder(), key, part) : fd;
}

struct entry {
	char *name;
	struct stat status;
};

static int newest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(b->status.st_atime, a->status.st_atime);
}

/* The folder may be the user's own choice, so nothing is removed that we would not have named. */
static bool is_entry(const char *name)
{
	size_t digits = strspn(name, "0123456789abcdef");

	if (digits >= 16 && (!name[digits] || name[digits] == '.'))
		return true;
	return !fnmatch("[0-9]*-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]-*", name, 0);
}

/* Removes the files that were recorded longest ago, until @size more bytes fit. */
static void make_room(const char *folder, uint64_t size)
{
	DIR *directory = opendir(folder);
	struct entry *entries = NULL;
	const struct dirent *next;
	struct stat status;
	size_t nr = 0;

	while (directory && (next = readdir(directory))) {
		if (!is_entry(next->d_name) ||
		    fstatat(dirfd(directory), next->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		entries = array_grow(entries, nr, sizeof(*entries));
		entries[nr++] = (struct entry){ xstrdup(next->d_name), status };
	}
	if (nr)
		qsort(entries, nr, sizeof(*entries), newest_first);
	for (size_t i = 0; i < nr; i++) {
		size += entries[i].status.st_size;
		if (size > CACHE_BYTES)
			unlinkat(dirfd(directory), entries[i].name, 0);
		free(entries[i].name);
	}
	free(entries);
	if (directory)
		closedir(directory);
}

static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

/* Nobody sees a part of the file under its name. */
static int copy_to(const char *path, int from, off_t size)
{
	char *temporary = xasprintf("%s.XXXXXX", path);
	int to = mkostemp(temporary, O_CLOEXEC), failure = 0;
	off_t done = 0;

	if (to < 0) {
		failure = errno;
	} else {
		errno = EIO;
		while (done < size && sendfile(to, from, &done, size - done) > 0)
			;
		if (close(to) || done < size || rename(temporary, path)) {
			failure = errno;
			unlink(temporary);
		}
	}
	free(temporary);
	return failure;
}

static int add_entry(const char *folder, char *path, int fd, const struct stat *file)
{
	struct statvfs disk;

	if ((uint64_t)file->st_size > CACHE_BYTES / 2)
		return EFBIG;
	make_folders(path);
	make_room(folder, file->st_size);
	if (!statvfs(folder, &disk) &&
	    (uint64_t)file->st_size > (uint64_t)disk.f_bavail * disk.f_frsize / FREE_SPACE_PART)
		return ENOSPC;
	return copy_to(path, fd, file->st_size);
}

static int store_in(const char *folder, char *path, int fd)
{
	struct stat file, cached;
	int failure = fstat(fd, &file) ? errno : 0;

	/* A stripped copy has the build ID of the whole file, and must not take its place. */
	if (!failure && (stat(path, &cached) || cached.st_size < file.st_size))
		failure = add_entry(folder, path, fd, &file);
	if (!failure)
		utimensat(AT_FDCWD, path, (struct timespec[]){ { 0, UTIME_NOW }, file.st_mtim }, 0);
	return failure;
}

int cache_store(const char *key, enum cached_part part, int fd)
{
	char *folder = cache_folder(), *path;
	const struct passwd *caller = sudo_caller();
	int failure;

	if (!folder)
		return 0;
	/* In the caller's folders, root acts with the caller's rights. */
	if (caller) {
		setfsgid(caller->pw_gid);
		setfsuid(caller->pw_uid);
	}
	path = entry_path(folder, key, part);
	failure = store_in(folder, path, fd);
	if (caller) {
		setfsuid(geteuid());
		setfsgid(getegid());
	}
	free(path);
	free(folder);
	return failure;
}
