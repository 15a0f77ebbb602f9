// SPDX-License-Identifier: MIT
#include "base/io/packer.h"

#include <zstd.h>

#define LEVEL 1
#define DRAIN_SIZE KIB(128)

static void compress(struct packer *packer, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { .src = packer->plain.bytes, .size = packer->plain.size };
	size_t left;

	if (!packer->zstd) {
		packer->zstd = ZSTD_createCCtx();
		if (packer->zstd)
			ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, LEVEL);
	}
	packer->packed.failed |= !packer->zstd || packer->plain.failed;
	while (!packer->packed.failed) {
		u8 piece[KIB(16)];
		ZSTD_outBuffer out = { .dst = piece, .size = sizeof(piece) };

		left = ZSTD_compressStream2(packer->zstd, &out, &in, directive);
		buffer_add(&packer->packed, piece, out.pos);
		packer->packed.failed |= ZSTD_isError(left);
		if (directive == ZSTD_e_end ? !left : in.pos == in.size)
			break;
	}
	packer->size += packer->plain.size;
	packer->plain.size = 0;
}

void packer_drain(struct packer *packer)
{
	if (packer->plain.size >= DRAIN_SIZE)
		compress(packer, ZSTD_e_continue);
}

int packer_finish(struct packer *packer, struct pool *pool, const char *path, struct source *source)
{
	const u8 *bytes;

	compress(packer, ZSTD_e_end);
	bytes = packer->packed.failed ? NULL
				      : pool_copy(pool, packer->packed.bytes, packer->packed.size);
	*source = (struct source){ .path = path,
				   .memory = bytes,
				   .size = packer->size,
				   .zstd_size = packer->packed.size };
	packer_free(packer);
	return bytes ? 0 : -ENOMEM;
}

void packer_free(struct packer *packer)
{
	buffer_free(&packer->plain);
	buffer_free(&packer->packed);
	ZSTD_freeCCtx(packer->zstd);
	*packer = (struct packer){ 0 };
}
