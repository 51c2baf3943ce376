// SPDX-License-Identifier: GPL-2.0
/* The path that most samples take through the recorder. Each instruction here shows in `make bench`. */
#include <sys/param.h>

#include "record/binary.h"
#include "record/follower.h"
#include "trace/pack.h"

size_t follower_skim(struct follower *follower, const void *records, size_t size, uint64_t until,
		     uint64_t *nr)
{
	struct packer *packer = trace_packer(follower->writer);
	uint32_t before = packer->header.nr_repeats;
	const char *at = records, *end = at + size;

	while ((size_t)(end - at) >= sizeof(struct pmustall_sample) && pack_has_room(packer, 0)) {
		const struct pmustall_sample *sample = (const void *)at;
		const struct noted_shape *noted;
		uint32_t shape;

		if (sample->header.type != PMUSTALL_RECORD_SAMPLE ||
		    sample->header.size > end - at || sample->header.time > until)
			break;
		shape = pack_find_shape(packer, sample);
		noted = &follower->shapes[shape];
		if (!noted->edition ||
		    noted->edition !=
			    spaces_edition(&follower->spaces, sample->pid, sample->header.time))
			break;
		setbit(noted->binary->hits, sample->ip + noted->bias);
		if (!pack_repeat(packer, sample, shape))
			break;
		at += sample->header.size;
	}
	*nr += packer->header.nr_repeats - before;
	return at - (const char *)records;
}
