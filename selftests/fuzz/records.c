// SPDX-License-Identifier: MIT
#include "format/data/layout.h"
#include "fuzz/fuzz.h"
#include "fuzz/records.h"

/* One input in so many keeps its bad checksums, and one change in so many ignores the records. */
#define UNMENDED_ODDS 8
#define BLIND_ODDS 4

struct record {
	struct record_header header;
	u64 offset, size;
	u8 *fields, *payload;
};

size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t size_max);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t size_max, unsigned int seed);

/* Steps on from a record that is all zeros, for as long as the next one fits. */
static bool next_record(u8 *file, u64 size, struct record *record)
{
	struct record_header *header = &record->header;

	record->offset = record->size ? record->offset + record->size : DATA_HEADER_SIZE;
	if (!range_fits(record->offset, RECORD_HEADER_SIZE, size))
		return false;
	/* It fills the header even when the checksum is wrong. */
	record_header_get(file + record->offset, header, record->offset);
	record->size = RECORD_HEADER_SIZE + (u64)header->fields_size + header->payload_size +
		       payload_sums_size(header->payload_size);
	if (header->payload_size > size || !range_fits(record->offset, record->size, size))
		return false;
	record->fields = file + record->offset + RECORD_HEADER_SIZE;
	record->payload = record->fields + header->fields_size;
	return true;
}

static void mend_checksums(u8 *file, struct record *record)
{
	struct record_header *header = &record->header;
	u8 *sums = record->payload + header->payload_size;

	for (u64 at = 0; at < header->payload_size; at += SOURCE_BLOCK_SIZE, sums += sizeof(u64))
		put_le64(sums, source_checksum(record->payload + at,
					       min(header->payload_size - at, SOURCE_BLOCK_SIZE)));
	header->fields_sum = source_checksum(record->fields, header->fields_size);
	record_header_put(file + record->offset, header, record->offset);
}

u8 *records_forge(const u8 *data, size_t size)
{
	bool mends = source_checksum(data, size) % UNMENDED_ODDS;
	struct record record = { 0 };
	u8 *file = malloc(size);

	check(file);
	memcpy(file, data, size);
	while (mends && next_record(file, size, &record))
		mend_checksums(file, &record);
	return file;
}

/*
 * Most of a file is its code, and an insertion loses every later record. So this changes the
 * fields or the payload of one record, in place.
 */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t size_max, unsigned int seed)
{
	struct record record = { 0 }, chosen = { 0 };
	const struct record_header *header = &chosen.header;

	for (int seen = 1; next_record(data, size, &record); seen++) {
		if (rand_r(&seed) % seen == 0)
			chosen = record;
	}
	if (!header->fields_size || rand_r(&seed) % BLIND_ODDS == 0)
		return LLVMFuzzerMutate(data, size, size_max);
	if (header->payload_size && rand_r(&seed) % 2)
		LLVMFuzzerMutate(chosen.payload, header->payload_size, header->payload_size);
	else
		LLVMFuzzerMutate(chosen.fields, header->fields_size, header->fields_size);
	return size;
}
