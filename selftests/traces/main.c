// SPDX-License-Identifier: MIT
/* sqtrace-as: the trace assembler as a program. */
#include <stdio.h>
#include <stdlib.h>

#include "base/io/source.h"
#include "traces/assembler.h"

#define TEXT_SIZE_MAX MIB(256)

int main(int argc, char **argv)
{
	struct diag diag = { 0 };
	struct source source;
	u8 *file = NULL;
	int err;

	if (argc != 3 && argc != 4) {
		fprintf(stderr, "usage: sqtrace-as FILE.trace FOLDER [TARGET]\n");
		return 2;
	}
	err = source_from_file(&source, argv[1], &diag)
		      ?: source_load(&source, TEXT_SIZE_MAX, &file, &diag);
	if (!err)
		err = assemble_trace(argv[1], (const char *)file, argv[3], argv[2], &diag);
	if (err)
		fprintf(stderr, "sqtrace-as: %s\n", diag.error);
	free(file);
	return !!err;
}
