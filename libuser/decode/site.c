// SPDX-License-Identifier: MIT
#include "decode/site.h"

/* Far more than any compiler emits in a row. It keeps a crafted object from costing much time. */
#define MAX_SILENT_RUN 256

#define BRANCH_UNIT 4

static u32 add_site(struct site_table *table, struct code_address address, struct insn insn)
{
	u32 index = table->sites.count;
	struct trace_site *site;
	struct site_link *link;

	if (address.object != NO_INDEX && !code_cache_admit(table->code, address)) {
		table->failed = table->full = true;
		return NO_SITE;
	}
	link = vec_push(&table->links);
	pthread_mutex_lock(&table->lock);
	site = link ? vec_push(&table->sites) : NULL;
	pthread_mutex_unlock(&table->lock);
	if (!site || map_set(&table->by_address, address.object, address.vaddr, index)) {
		table->links.count = table->sites.count = index;
		table->failed = true;
		return NO_SITE;
	}
	*site = (struct trace_site){ address, insn };
	*link = (struct site_link){ .exits = { NO_INDEX, NO_INDEX },
				    .class = insn.class,
				    .flags = insn.flags };
	return index;
}

int site_table_init(struct site_table *table, struct code_cache *code)
{
	*table = (struct site_table){ .lock = PTHREAD_MUTEX_INITIALIZER, .code = code };
	add_site(table, (struct code_address){ NO_INDEX, 0 }, (struct insn){ 0 });
	if (table->failed)
		return -ENOMEM;
	table->links.items[NO_SITE] = (struct site_link){ .exits = { NO_SITE, NO_SITE } };
	return 0;
}

void site_table_free(struct site_table *table)
{
	vec_free(&table->links);
	vec_free(&table->sites);
	map_free(&table->by_address);
}

static bool is_silent(const struct target *target, struct insn insn)
{
	return insn.class == INSN_SILENT || (insn.class == INSN_EXPORT && target_is_rdna(target));
}

u32 site_at(struct site_table *table, const struct target *target, struct code_address address)
{
	const struct code_image *image;

	if (address.object == NO_INDEX)
		return NO_SITE;
	image = code_cache_image(table->code, address.object);
	if (!image)
		return NO_SITE;
	if (image_target(image))
		target = image_target(image);

	for (u32 skipped = 0; skipped < MAX_SILENT_RUN; skipped++) {
		u32 known = map_get(&table->by_address, address.object, address.vaddr);
		struct insn insn;

		if (known != NO_INDEX)
			return known;
		if (!image_insn(image, target, address.vaddr, &insn, NULL))
			break;
		if (!is_silent(target, insn))
			return add_site(table, address, insn);
		address.vaddr += insn.length;
	}
	return NO_SITE;
}

u32 site_link_exit(struct site_table *table, const struct target *target, u32 site,
		   enum site_exit exit)
{
	struct trace_site from = table->sites.items[site];
	u32 next;

	from.address.vaddr += from.insn.length;
	if (exit == EXIT_TAKEN)
		from.address.vaddr += (u64)((s64)from.insn.immediate * BRANCH_UNIT);
	next = site_at(table, target, from.address);
	table->links.items[site].exits[exit] = next;
	return next;
}
