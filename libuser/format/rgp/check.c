// SPDX-License-Identifier: MIT
#include "format/rgp/check.h"
#include "format/rgp/rgp.h"

#define MENDED "; 'sqtrace convert' to .rgp mends that"

static const char *const reasons[RGP_FAULT_COUNT] = {
	[FAULT_NO_EVENTS] = "no event marker precedes a draw or dispatch",
	[FAULT_UNMARKED_WAVES] = "some waves follow no event marker",
	[FAULT_ROCM_WORDS] = "ROCm's own words are among the markers",
	[FAULT_STRAY_WORDS] = "some words among the markers are part of none that is known",
	[FAULT_NO_HEADER] = "a trace does not begin with a header",
	[FAULT_BAD_TOKEN] = "a trace holds something that is no token",
	[FAULT_PARTIAL_LINE] = "a trace does not end at a multiple of 32 bytes",
	[FAULT_GFX9] = RGP_GFX9_REFUSAL,
	[FAULT_OLD_VERSION] = "its format is older than 1.4" MENDED,
	[FAULT_CHUNK_COUNT] = "it must describe the CPU, the GPU and the API once each" MENDED,
	[FAULT_UNALIGNED] = "a chunk does not start at a multiple of 4 bytes" MENDED,
	[FAULT_NO_TRACE] = "it has no thread trace",
	[FAULT_ZERO_CLOCK] = "one of the GPU's clocks is zero" MENDED,
	[FAULT_ZERO_COUNT] =
		"the GPU's PCI id, or a count of its units or registers, is zero" MENDED,
	[FAULT_OTHER_GENERATION] = "the GPU and its traces are of different generations",
	[FAULT_API] = "its API is none of Vulkan, DirectX 12, OpenCL and HIP",
	[FAULT_ENGINE] = "a trace is of an engine that the GPU lacks, or that has another trace",
};

static int find_faults(const struct window_parts *parts, u32 *faults, struct diag *diag)
{
	const struct capture *capture = parts->capture;
	const struct target *target = window_device(capture, parts->window)->target;
	struct window_survey survey;
	int err;

	*faults = capture->origins.items[parts->window->origin].rgp_faults;
	if (!target_is_rdna(target) && (parts->stream_count || *faults))
		*faults |= BIT(FAULT_GFX9);
	if (!(*faults & RGP_FILE_WAS_READ))
		return 0;
	err = survey_window(&survey, parts, NULL, diag);
	*faults |= parts->stream_count ? survey.faults : BIT(FAULT_NO_TRACE);
	vec_for_each(engine, &survey.engines) {
		if (engine->has_header && engine->version != rdna_version_of(target->generation))
			*faults |= BIT(FAULT_OTHER_GENERATION);
	}
	survey_free(&survey);
	return err;
}

int rgp_check(struct rgp_verdict *verdict, const struct capture *capture, struct diag *diag)
{
	struct rgp_refusal found[RGP_FAULT_COUNT] = { 0 };
	struct stream_order order = { 0 };
	u32 origin = NO_INDEX, counted = 0;
	int err = stream_order_make(&order, capture, diag);

	*verdict = (struct rgp_verdict){ 0 };
	for (u32 i = 0; !err && i < capture->windows.count; i++) {
		struct window_parts parts = window_parts_of(capture, &order, i);
		u32 faults;

		err = find_faults(&parts, &faults, diag);
		counted = parts.window->origin == origin ? counted : 0;
		origin = parts.window->origin;
		for (u32 fault = 0; fault < RGP_FAULT_COUNT; fault++) {
			if ((faults & ~counted & BIT(fault)) && !found[fault].inputs++)
				found[fault].path = capture->origins.items[origin].path;
		}
		counted |= faults;
		verdict->has_rgp_file |= !!(faults & RGP_FILE_WAS_READ);
	}
	stream_order_free(&order);

	/* What is wrong with the file comes before what is wrong in its traces. */
	for (u32 i = 0; i < RGP_FAULT_COUNT; i++) {
		u32 fault = (STREAM_FAULT_COUNT + i) % RGP_FAULT_COUNT;

		found[fault].reason = reasons[fault];
		if (found[fault].inputs)
			verdict->refusals[verdict->count++] = found[fault];
	}
	return err;
}
