// SPDX-License-Identifier: MIT
#include "capture/capture.h"

void capture_free(struct capture *capture)
{
	vec_free(&capture->origins);
	vec_free(&capture->devices);
	vec_free(&capture->processes);
	vec_free(&capture->pasid_owners);
	vec_free(&capture->objects);
	vec_free(&capture->loads);
	vec_free(&capture->windows);
	vec_free(&capture->streams);
	vec_free(&capture->snapshots);
	vec_free(&capture->sample_sets);
	vec_free(&capture->counter_sets);
	pool_free(&capture->pool);
}

const char *stream_verdict_name(enum stream_verdict verdict)
{
	static const char *const names[VERDICT_COUNT] = {
		[VERDICT_UNKNOWN] = "unknown",
		[VERDICT_COMPLETE] = "complete",
		[VERDICT_FULL] = "full",
		[VERDICT_NEVER_WRITTEN] = "never_written",
		[VERDICT_WRITE_ERROR] = "write_error",
		[VERDICT_POINTER_OUT_OF_RANGE] = "pointer_out_of_range",
	};

	return names[verdict];
}
