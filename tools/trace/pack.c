// SPDX-License-Identifier: GPL-2.0
#include "trace/pack.h"

static void *add_record(struct packer *packer, uint32_t code, size_t size)
{
	char *record = packer->block + sizeof(packer->header) + packer->records_size;

	put16(packer->columns + packer->header.nr_codes++, code);
	packer->records_size += size;
	return record;
}

void *pack_reserve(struct packer *packer, size_t size)
{
	return add_record(packer, CODE_RECORD, size);
}

uint32_t pack_new_shape(struct packer *packer, const struct pmustall_sample *sample)
{
	uint32_t number = shapes_add(&packer->shapes, sample);

	if (number == FIRST_SHAPE) {
		hash_empty(&packer->numbers);
		memset(packer->guesses, 0, sizeof(packer->guesses));
	}
	hash_set(&packer->numbers, shape_digest(sample), sample->ip | SHAPE_IP_BITS,
		 &packer->shapes.by_number[number]);
	memcpy(add_record(packer, CODE_NEW_SHAPE, sample->header.size), sample,
	       sample->header.size);
	return number;
}

size_t pack_finish(struct packer *packer)
{
	struct samples_header header = packer->header;
	char *end = packer->block + sizeof(header) + packer->records_size;

	memcpy(packer->block, &header, sizeof(header));
	for (size_t i = 0; i < NR_COLUMNS; i++)
		end = mempcpy(end, packer->columns + i * COLUMN_BYTES,
			      i < COLUMN_IP ? header.nr_codes : header.nr_repeats);
	packer->header = (struct samples_header){ 0 };
	packer->records_size = 0;
	return header.nr_codes ? end - packer->block : 0;
}
