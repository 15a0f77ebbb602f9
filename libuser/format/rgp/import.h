/* SPDX-License-Identifier: MIT */
/* RGP's two containers hold the same things. This turns those into a capture of one window. */
#ifndef FORMAT_RGP_IMPORT_H
#define FORMAT_RGP_IMPORT_H

#include "format/reader.h"
#include "format/rgp/check.h"
#include "format/rgp/layout.h"

#define RGP_FAULTS_MAX 64 /* bad chunks, after which the rest is given up */
#define RGP_OBJECTS_MAX (1U << 18)
#define RGP_STREAMS_MAX 128U
#define RGP_COUNTER_LIST_SIZE_MAX MIB(1)
#define RGP_LIST_SIZE_MAX MIB(32) /* of load events, pipelines or queue events */

struct rgp_import {
	struct reading *reading;
	const struct source *file;
	u32 process, window;
	u32 first_object, first_stream, first_queue, first_queue_event;

	/* What the container's reader fills. Times are still in ticks, the capture's too. */
	bool has_asic;
	struct rgp_asic asic;
	const struct target *named_target; /* where the container names one */
	u32 trace_version;
	u32 faults;	    /* a bit for each enum file_fault */
	u32 stated_objects; /* if more than were added, the last ones were lost */
	VEC(struct rgp_load) loads;
	VEC(struct rgp_pipeline) pipelines;
};

int rgp_import_begin(struct rgp_import *import, struct reading *reading, const struct source *file,
		     const char *format);

/* @hash is zeros if the container does not give it. */
int rgp_import_object(struct rgp_import *import, const struct source *source, struct hash hash);
int rgp_import_stream(struct rgp_import *import, const struct rgp_description *description,
		      const struct source *source);

/* Takes one record, or gives -EBADMSG for one that makes no sense, or -ENOMEM. */
typedef int rgp_record_taker(struct rgp_import *import, struct codec *codec);

/* Passes each whole record of @list to @take. */
int rgp_import_list(struct rgp_import *import, const struct source *list, u32 record_size,
		    rgp_record_taker *take);

int rgp_import_pipeline(struct rgp_import *import, struct codec *codec);

/* @event's queue counts from @import->first_queue. */
int rgp_import_queue_event(struct rgp_import *import, struct queue_event event);

static inline struct window *rgp_import_window(const struct rgp_import *import)
{
	return &import->reading->capture->windows.items[import->window];
}

/* Completes the capture if @result is 0, frees, and gives the outcome. */
int rgp_import_end(struct rgp_import *import, int result);

/* Ties the load events and pipelines to their code objects, and adds them. */
int rgp_link_code(struct rgp_import *import);

/* Each takes a whole chunk of a classic file. */
int rgp_read_spm(struct rgp_import *import, const struct source *chunk, u16 major);
int rgp_read_derived(struct rgp_import *import, const struct source *chunk);

bool rgp_detect(const u8 *head, size_t size);
int rgp_read(struct reading *reading, const struct source *source);

bool rdf_detect(const u8 *head, size_t size);
int rdf_read(struct reading *reading, const struct source *source);

#endif
