// SPDX-License-Identifier: MIT
/* Where each call is in ROCr's tables, as in its hsa_api_trace.h. */
#include <string.h>

#include "rocr.h"

#define EXTENSION_LOADER 0x201
#define EXTENSION_TABLE_SLOT 98
#define STEP_WITH_QUEUES_CREATE 0x10
#define QUEUES_CREATE_SLOT 86

/* Up to ROCm 5.5, AMD's table has at most so many slots, and lacks two that are now at 16. */
#define OLD_AMD_SLOTS 51
#define FIRST_INSERTED_SLOT 16
#define INSERTED_SLOTS 2

struct rocr_table {
	u32 major, size, step, reserved;
	void *slots[];
};

/* The slots of the root table. */
enum table {
	CORE,
	AMD,
	SAMPLING = 5,
};

/* Within a major version, slots are only appended. */
static const u32 newest_majors[] = { [CORE] = 2, [AMD] = 2, [SAMPLING] = 1 };

#define CALL(name, table, slot)                          \
	{                                                \
		offsetof(struct rocr, name), table, slot \
	}

static const struct call {
	size_t offset;
	enum table table;
	u32 slot;
} calls[] = {
	CALL(system_info, CORE, 2),
	CALL(iterate_agents, CORE, 5),
	CALL(agent_info, CORE, 6),
	CALL(queue_create, CORE, 7),
	CALL(queue_destroy, CORE, 9),
	CALL(copy, CORE, 35),
	CALL(signal_destroy, CORE, 38),
	CALL(signal_load, CORE, 40),
	CALL(signal_store, CORE, 41),
	CALL(executable_destroy, CORE, 84),
	CALL(executable_freeze, CORE, 86),
	CALL(symbol_info, CORE, 93),
	CALL(iterate_symbols, CORE, 94),
	CALL(queue_set_profiling, AMD, 2),
	CALL(dispatch_time, AMD, 4),
	CALL(queue_set_cu_mask, AMD, 10),
	CALL(pool_info, AMD, 11),
	CALL(iterate_pools, AMD, 12),
	CALL(allocate, AMD, 13),
	CALL(free, AMD, 14),
	CALL(allow_access, AMD, 19),
	CALL(signal_create, AMD, 33),
	CALL(intercept_create, AMD, 37),
	CALL(intercept_register, AMD, 38),
	CALL(queue_set_priority, AMD, 39),
	CALL(queues_create, AMD, QUEUES_CREATE_SLOT),
	CALL(iterate_sample_methods, SAMPLING, 0),
	CALL(sampler_create, SAMPLING, 1),
	CALL(sampler_destroy, SAMPLING, 3),
	CALL(sampler_start, SAMPLING, 4),
	CALL(sampler_stop, SAMPLING, 5),
	CALL(sampler_flush, SAMPLING, 6),
};

struct rocr rocr;

static size_t slot_count(const struct rocr_table *table)
{
	return (table->size - sizeof(*table)) / sizeof(table->slots[0]);
}

/* NULL if this runtime lacks the call. */
static void **find_slot(const struct rocr_table *root, enum table which, u32 slot)
{
	struct rocr_table *table = which < slot_count(root) ? root->slots[which] : NULL;

	if (!table || table->major > newest_majors[which])
		return NULL;
	if (which == AMD && slot == QUEUES_CREATE_SLOT && table->step < STEP_WITH_QUEUES_CREATE)
		return NULL;
	if (which == AMD && slot >= FIRST_INSERTED_SLOT && slot_count(table) <= OLD_AMD_SLOTS)
		slot -= INSERTED_SLOTS;
	return slot < slot_count(table) ? &table->slots[slot] : NULL;
}

static bool read_loader(const struct rocr_table *root)
{
	int (*get_table)(u16 extension, u16 major, size_t size, void *table) =
		(typeof(get_table))*find_slot(root, CORE, EXTENSION_TABLE_SLOT);
	struct {
		void *queries[3];
		typeof(rocr.iterate_code) iterate_code;
		hsa_getter *code_info;
	} loader = {};

	get_table(EXTENSION_LOADER, 1, sizeof(loader), &loader);
	rocr.iterate_code = loader.iterate_code;
	rocr.code_info = loader.code_info;
	return loader.code_info;
}

bool rocr_read(const struct rocr_table *root)
{
	rocr = (struct rocr){};
	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		void **slot = find_slot(root, call->table, call->slot);

		if (slot)
			memcpy((char *)&rocr + call->offset, slot, sizeof(*slot));
	}
	return rocr.iterate_symbols && rocr.queue_set_priority && read_loader(root);
}

void rocr_hook(const struct rocr_table *root, const struct rocr *hooks)
{
	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		void **slot = find_slot(root, call->table, call->slot), *hook;

		memcpy(&hook, (const char *)hooks + call->offset, sizeof(hook));
		if (slot && *slot && hook)
			*slot = hook;
	}
}
