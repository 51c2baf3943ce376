// SPDX-License-Identifier: GPL-2.0
/* Turns perf's records of maps, tasks, cgroups and BPF programs into ours. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "record/follower.h"
#include "record/sideband.h"

/* The records, as linux/perf_event.h describes them in comments. Each ends with its time. */
struct perf_mmap2 {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct perf_comm {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct perf_task {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct perf_cgroup {
	struct perf_event_header header;
	uint64_t id;
	char path[];
};

struct perf_ksymbol {
	struct perf_event_header header;
	uint64_t start;
	uint32_t length;
	uint16_t type, flags;
	char name[];
};

static void decode_ksymbol(struct follower *follower, uint64_t time,
			   const struct perf_ksymbol *from)
{
	if (follower->has_kernel_code && from->type == PERF_RECORD_KSYMBOL_TYPE_BPF)
		kernel_names_program(follower->kernel,
				     from->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ? 0 : time,
				     from->start, from->length, from->name);
}

static void decode_map(struct follower *follower, struct pmustall_record header,
		       const struct perf_mmap2 *from)
{
	struct mapping mapping = {
		.map = { header, from->start, from->length, from->offset, .pid = from->pid },
		.path = from->path,
		.device = makedev(from->major, from->minor),
		.inode = from->inode,
		.generation = from->generation,
		.date = (int64_t)header.time + follower->date_offset,
		.is_data = from->header.misc & PERF_RECORD_MISC_MMAP_DATA,
		.is_shared = from->flags & MAP_SHARED,
	};

	follower_map(follower, &mapping);
}

static void decode_comm(struct follower *follower, struct pmustall_record header,
			const struct perf_comm *from)
{
	struct trace_comm comm = { header, .pid = from->pid, .tid = from->tid };

	if (from->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		comm.flags = TRACE_COMM_EXEC;
	follower_comm(follower, &comm, from->name);
}

static void decode_task(struct follower *follower, struct pmustall_record header,
			const struct perf_task *from)
{
	struct trace_task task = { header, from->pid, from->tid, from->parent_pid,
				   from->parent_tid };

	task.header.type = from->header.type == PERF_RECORD_FORK ? TRACE_RECORD_FORK :
								   TRACE_RECORD_EXIT;
	task.header.size = sizeof(task);
	follower_fork_or_exit(follower, &task);
}

void sideband_decode(void *data, struct pmustall_record header, const void *from)
{
	struct follower *follower = data;
	const struct perf_cgroup *cgroup = from;

	switch (((const struct perf_event_header *)from)->type) {
	case PERF_RECORD_MMAP2:
		decode_map(follower, header, from);
		break;
	case PERF_RECORD_COMM:
		decode_comm(follower, header, from);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_task(follower, header, from);
		break;
	case PERF_RECORD_CGROUP:
		cgroups_add_new(&follower->cgroups, cgroup->id, cgroup->path);
		break;
	case PERF_RECORD_KSYMBOL:
		decode_ksymbol(follower, header.time, from);
		break;
	default:
		break;
	}
}
