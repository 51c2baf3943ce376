/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which tasks belong in a trace, and writes their names and maps to it. */
#ifndef RECORD_FOLLOWER_H
#define RECORD_FOLLOWER_H

#include "record/binaries.h"
#include "record/cgroups.h"
#include "record/data.h"
#include "record/jit.h"
#include "record/kernel.h"
#include "record/spaces.h"

/* Of a shape of sample whose addresses are all in ELF files, and have been noted. */
struct noted_shape {
	uint64_t edition; /* of the process's maps then; 0 if it is not noted */
	struct binary *binary; /* that has its page of code */
	uint64_t bias; /* from an address there to its offset in the file */
};

struct follower {
	struct trace_writer *writer;
	struct binaries *binaries;
	struct spaces spaces;
	struct jit jit;
	struct kernel_names *kernel; /* the caller sets these four */
	bool has_kernel_code; /* samples can be in it, so its BPF programs matter */
	bool has_no_sideband; /* so /proc is all there is */
	bool has_data; /* samples have data addresses */
	int64_t date_offset; /* from a record's time to its date; the caller keeps it up */
	struct data_maps data;
	struct cgroups cgroups;
	struct noted_shape *shapes; /* by the writer's numbers */
	struct hash_table looked; /* by pid: when /proc was last asked about a stray sample */
	unsigned char *followed; /* a bit for each pid; NULL for all */
};

/* Follows the processes of @nr @tasks and their future children; with none, everything. */
void follower_init(struct follower *follower, const pid_t *tasks, unsigned int nr,
		   struct trace_writer *writer);
void follower_free(struct follower *follower);

/* These must come in time order. @mapping's path may end in " (deleted)". */
void follower_map(struct follower *follower, struct mapping *mapping);
void follower_comm(struct follower *follower, const struct trace_comm *comm, const char *name);
void follower_fork_or_exit(struct follower *follower, const struct trace_task *task);

/*
 * Notes the code and data that @sample has hit, and writes it. Samples come in any order, but all
 * before its time must have been followed.
 */
void follower_sample(struct follower *follower, const struct pmustall_sample *sample);

/*
 * The same, far more cheaply, for the leading samples of the @size bytes at @records whose shapes
 * are noted and that are no later than @until. Returns their size, and adds their number to *@nr.
 */
size_t follower_skim(struct follower *follower, const void *records, size_t size, uint64_t until,
		     uint64_t *nr);

/* Asks /proc about a sample whose user code or data lies in no known map, as after mremap(). */
void follower_check_mapped(struct follower *follower, const struct pmustall_sample *sample);

/*
 * Writes what /proc has on the followed processes, as of @time. With @adopt, also on
 * their children, whose FORK may have been missed.
 */
void follower_scan(struct follower *follower, uint64_t time, bool adopt);

#endif
