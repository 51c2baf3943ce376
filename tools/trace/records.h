/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that user space adds to the module's. See docs/trace-format.md.
 *
 * Text lies behind a record's fixed part, found through an offset from the
 * record's start, so that the fixed part can grow. Read it with trace_text().
 */
#ifndef TRACE_RECORDS_H
#define TRACE_RECORDS_H

#include <pmustall.h>

enum trace_record_type {
	/* No later record is older than this one. The reader consumes these. */
	TRACE_RECORD_ROUND = PMUSTALL_RECORD_USER,
	TRACE_RECORD_PROPERTY, /* becomes part of struct trace_info */
	TRACE_RECORD_MAP,
	TRACE_RECORD_COMM,
	TRACE_RECORD_FORK,
	TRACE_RECORD_EXIT,
	TRACE_RECORD_TASKS_LOST,
	TRACE_RECORD_SYMBOL,
	TRACE_RECORD_TOTAL,
	TRACE_RECORD_SKID,
	TRACE_RECORD_CGROUP,
	TRACE_RECORD_FUNCTION,
	TRACE_RECORD_DATA_MAP,
	TRACE_RECORD_VARIABLE,
};

/* The owner of the kernel's maps and symbols. */
#define TRACE_KERNEL_PID 0xffffffffU
#define TRACE_KERNEL_NAME "[kernel.kallsyms]"

/* The context of a sample that came through perf events, which do not tell it. */
#define TRACE_NO_CONTEXT 0xff

#define TRACE_MAX_BUILD_ID 20

struct trace_property {
	struct pmustall_record header;
	__u16 key; /* text */
	__u16 value; /* text */
	__u32 index; /* the event that an "event" property names */
};

/*
 * Executable memory. It replaces whatever it overlaps, and lasts until an exec.
 * Maps from before the recording have time 0. Beside files, path is "[vdso]",
 * "//anon", TRACE_KERNEL_NAME, or a module's name in brackets.
 */
struct trace_map {
	struct pmustall_record header;
	__aligned_u64 start;
	__aligned_u64 length;
	__aligned_u64 offset; /* of start in the file; for the kernel, _stext's address or 0 */
	/* These tell whether a file without a build ID has changed; 0 if unknown. */
	__aligned_u64 file_size;
	__aligned_u64 file_mtime; /* seconds */
	__u32 pid;
	__u32 object; /* the same for the same file, for trace_open_copy(); or 0 */
	__u16 path; /* text; as the task saw it */
	__u8 build_id_size;
	__u8 reserved;
	__u8 build_id[TRACE_MAX_BUILD_ID];
};

#define TRACE_SHARED_MARK (1ULL << 63)

/* Memory that is not executable, in a trace with memory samples. It lasts as a map does. */
struct trace_data_map {
	struct pmustall_record header;
	__aligned_u64 start;
	__aligned_u64 length;
	__aligned_u64 offset;
	/* 0 if private; else it has TRACE_SHARED_MARK, and is the same for the same file. */
	__aligned_u64 shared;
	__u32 pid;
	__u16 path; /* text; also "[heap]", "[stack]" and "//anon" */
	__u16 reserved;
};

enum trace_comm_flag {
	TRACE_COMM_EXEC = 1 << 0, /* the process starts again with no maps */
};

struct trace_comm {
	struct pmustall_record header;
	__u32 pid;
	__u32 tid;
	__u32 flags;
	__u16 name; /* text */
	__u16 reserved;
};

/*
 * FORK: tid takes parent_tid's name. If pid is not parent_pid it is a new process,
 * with a copy of the parent's maps in place of any that an earlier pid left.
 * EXIT: the thread is ending; a few samples may still follow.
 */
struct trace_task {
	struct pmustall_record header;
	__u32 pid;
	__u32 tid;
	__u32 parent_pid;
	__u32 parent_tid;
};

/* MAP, COMM, FORK or EXIT records were lost; those of living tasks follow again. */
struct trace_tasks_lost {
	struct pmustall_record header;
	__aligned_u64 count;
};

/*
 * A function that samples hit: the kernel's, a module's, or one from a process's JIT map. From its
 * time on it replaces whatever it overlaps. A process's lasts until an exec, unless its time is 0.
 */
struct trace_symbol {
	struct pmustall_record header;
	__aligned_u64 start;
	__aligned_u64 length;
	__u32 pid; /* or TRACE_KERNEL_PID */
	__u16 name; /* text */
	__u16 object; /* text: TRACE_KERNEL_NAME, "[module]", or the JIT map's path */
};

enum trace_function_flag {
	TRACE_FUNCTION_UNNAMED = 1 << 0, /* the name is made of its address */
	TRACE_FUNCTION_THUMB = 1 << 1,
};

/* A function that samples hit, of a file that the trace has no copy of. */
struct trace_function {
	struct pmustall_record header;
	__aligned_u64 start; /* in the file's addresses */
	__aligned_u64 length;
	__aligned_u64 offset; /* of start in the file */
	__u32 object; /* as in the file's maps */
	__u16 linkage_name; /* text */
	__u16 name; /* text: as it is shown; empty if that is the same */
	__u32 flags;
	__u32 reserved;
};

/*
 * A variable on a page that samples hit, of a file that the trace has no copy of. One without
 * a linkage name is the whole bss.
 */
struct trace_variable {
	struct pmustall_record header;
	__aligned_u64 start; /* in the file's addresses */
	__aligned_u64 length;
	__aligned_u64 code_bias; /* the address of the file's first code less that code's offset */
	__u32 object; /* as in the file's maps */
	__u16 linkage_name; /* text */
	__u16 name; /* text: as it is shown; empty if that is the same */
};

/* An event's totals, once the counters have stopped. */
struct trace_total {
	struct pmustall_record header;
	__aligned_u64 count;
	__aligned_u64 enabled;
	__aligned_u64 running;
	__aligned_u64 samples; /* delivered plus lost */
	__aligned_u64 lost;
	__u32 event;
	__u32 flags; /* enum pmustall_count_flag */
};

/* The overshoot of instructions:u on a fast loop, measured just before the recording. */
struct trace_skid {
	struct pmustall_record header;
	__aligned_u64 most;
	__u32 samples;
	__u32 reserved;
};

/* Names a cgroup, before the first sample that has its ID. */
struct trace_cgroup {
	struct pmustall_record header;
	__aligned_u64 id;
	__u16 path; /* text; from the root of cgroup v2, which is "/" */
	__u16 reserved[3];
};

/* `trace_text(map, map->path)`. The reader has checked that it ends within the record. */
static inline const char *trace_text(const void *record, unsigned int offset)
{
	return (const char *)record + offset;
}

#endif
