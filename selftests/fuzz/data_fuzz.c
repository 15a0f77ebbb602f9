// SPDX-License-Identifier: MIT
/* sqtrace.data. A forger can set checksums right, so most inputs have theirs mended first. */
#include "format/data_layout.h"
#include "fuzz/fuzz.h"

/* Gives the size of the record at @offset, or 0 if it does not fit. */
static u64 mend_record(u8 *file, u64 offset, u64 size)
{
	struct record_header header = { 0 };
	u8 *fields = file + offset + RECORD_HEADER_SIZE, *payload, *sums;
	u64 record_size;

	/* It fills the header even when the checksum is wrong. */
	record_header_get(file + offset, &header, offset);
	record_size = RECORD_HEADER_SIZE + (u64)header.fields_size + header.payload_size +
		      payload_sums_size(header.payload_size);
	if (header.payload_size > size || !range_fits(offset, record_size, size))
		return 0;

	payload = fields + header.fields_size;
	sums = payload + header.payload_size;
	for (u64 at = 0; at < header.payload_size; at += SOURCE_BLOCK_SIZE, sums += sizeof(u64))
		put_le64(sums, source_checksum(payload + at,
					       min(header.payload_size - at, SOURCE_BLOCK_SIZE)));
	header.fields_sum = source_checksum(fields, header.fields_size);
	record_header_put(file + offset, &header, offset);
	return record_size;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u64 offset = DATA_HEADER_SIZE, step = 1;
	u8 *file;

	if (!data_detect(data, size))
		return 0;
	file = malloc(size);
	check(file);
	memcpy(file, data, size);
	for (; size % 8 != 7 && step && range_fits(offset, RECORD_HEADER_SIZE, size);
	     offset += step)
		step = mend_record(file, offset, size);
	fuzz_file(file, size);
	free(file);
	return 0;
}
