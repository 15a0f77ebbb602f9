/* SPDX-License-Identifier: MIT */
/* Makes a source in memory out of any number of bytes, by compressing them as they come. */
#ifndef BASE_IO_PACKER_H
#define BASE_IO_PACKER_H

#include "base/bytes.h"
#include "base/io/source.h"
#include "base/pool.h"

/* All zeros is an empty one. Running out of memory shows at the end. */
struct packer {
	struct buffer plain; /* append here, and call packer_drain() now and then */
	struct buffer packed;
	struct ZSTD_CCtx_s *zstd;
	u64 size;
};

/* Does nothing until enough has gathered. */
void packer_drain(struct packer *packer);

/* Frees @packer. The bytes belong to @pool, and @path is for messages. Fails only with -ENOMEM. */
__must_check int packer_finish(struct packer *packer, struct pool *pool, const char *path,
			       struct source *source);
void packer_free(struct packer *packer);

#endif
