// SPDX-License-Identifier: MIT
/* The names and links of an archive's members. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "format/packed/unpacked.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct folder_tree tree = { 0 };
	struct diag diag = { 0 };
	struct pool pool = { 0 };
	struct unpacked unpacked = { .spill.owner = &pool, .diag = &diag };
	int fd = memfd_create("fuzz", MFD_CLOEXEC);

	check(pwrite(fd, data, size, 0) == (ssize_t)size &&
	      !unpacked_add_pipe(&unpacked, "fuzz", fd, &diag));
	close(fd);
	check(!unpacked_add_archive(&unpacked, "fuzz", &tree, &diag) || *diag.error);
	vec_for_each(folder, &tree.folders) {
		vec_for_each(path, &folder->files) {
			struct source source;
			struct hash hash;

			check(starts_with(*path, "fuzz/") && starts_with(*path, folder->path) &&
			      !strstr(*path, "/../"));
			check(unpacked_has(&unpacked, *path) &&
			      !unpacked_look(&unpacked, *path, &source, &diag));
			check(!source_hash(&source, &hash, &diag));
		}
	}
	folder_tree_free(&tree);
	unpacked_free(&unpacked);
	pool_free(&pool);
	return 0;
}
