/* SPDX-License-Identifier: MIT */
/*
 * The part of ROCr, the ROCm runtime, that the agent uses. ROCr hands its tools a table of its
 * calls, so the agent needs neither its headers nor its library, and works with whichever copy the
 * program has brought. Objects are 64-bit handles, and a call gives 0 for success.
 */
#ifndef AGENT_ROCR_H
#define AGENT_ROCR_H

#include "base/util.h"

#define HSA_STATUS_INFO_BREAK 1

enum {
	HSA_SYSTEM_TIMESTAMP = 2,
	HSA_SYSTEM_TIMESTAMP_FREQUENCY = 3,
};

enum {
	HSA_AGENT_NAME = 0,
	HSA_AGENT_DEVICE = 17,
	HSA_AGENT_PCI_LOCATION = 0xa006,
	HSA_AGENT_ENGINES = 0xa00c,
	HSA_AGENT_PCI_DOMAIN = 0xa00f,
	HSA_AGENT_XCCS = 0xa111,
};

enum {
	HSA_DEVICE_CPU,
	HSA_DEVICE_GPU,
};

enum {
	HSA_POOL_SEGMENT = 0,
	HSA_POOL_FLAGS = 1,
	HSA_POOL_CAN_ALLOCATE = 5,
};

#define HSA_SEGMENT_GLOBAL 0
#define HSA_POOL_FINE_GRAINED BIT(1)
#define HSA_POOL_COARSE_GRAINED BIT(2)
#define HSA_ALLOCATE_EXECUTABLE BIT(2)

enum {
	HSA_SYMBOL_NAME_LENGTH = 1,
	HSA_SYMBOL_NAME = 2,
	HSA_SYMBOL_KERNEL_OBJECT = 22,
};

enum {
	HSA_CODE_STORAGE_BASE = 5,
	HSA_CODE_STORAGE_SIZE = 6,
	HSA_CODE_LOAD_DELTA = 8,
	HSA_CODE_LOAD_BASE = 9,
	HSA_CODE_LOAD_SIZE = 10,
};

/* Such a signal raises no interrupt, and so has to be polled. */
#define HSA_SIGNAL_GPU_ONLY 1
#define HSA_QUEUE_COOPERATIVE 2

struct hsa_queue {
	u32 type, features;
	void *ring;
	u64 doorbell;
	u32 size; /* in packets */
};

#define AQL_TYPE GENMASK(7, 0)
#define AQL_BARRIER_BIT BIT(8) /* wait for the queue's earlier packets */
#define AQL_ACQUIRE_SCOPE GENMASK(10, 9)
#define AQL_RELEASE_SCOPE GENMASK(12, 11)
#define AQL_SCOPE_SYSTEM 2

enum aql_type {
	AQL_VENDOR,
	AQL_DISPATCH = 2,
	AQL_BARRIER_AND,
};

struct aql_packet {
	u16 header;
	u16 format; /* of a vendor's packet */
	union {
		struct {
			u16 group[3], reserved;
			u32 grid[3], scratch_bytes, lds_bytes;
			u32 descriptor_low, descriptor_high;
		};
		u32 dwords[13];
	};
	u64 signal; /* is decremented when the packet has finished */
};

/* An argument of hsa_amd_queue_create(), by which HIP makes its queues from ROCm 10 on. */
struct hsa_queue_request {
	u16 version, flags;
	u8 engine, reserved[3];
	u32 ring_bytes, priority;
	void *callback, *callback_data;
	struct hsa_queue *queue;
	const u32 *cu_mask;
	u32 type, scratch_bytes, cu_mask_bits;
	u32 reserved2[9];
};

struct hsa_times {
	u64 begin, end; /* in ticks of HSA_SYSTEM_TIMESTAMP */
};

struct hsa_sample_method {
	u32 method, unit;
	size_t least_interval, most_interval;
};

typedef int hsa_visitor(u64 object, void *data);
typedef int hsa_member_visitor(u64 executable, u64 member, void *data);
typedef int hsa_getter(u64 object, u32 attribute, void *value);
typedef void hsa_packet_writer(const struct aql_packet *packets, u64 count);
typedef void hsa_interceptor(const struct aql_packet *packets, u64 count, u64 index, void *data,
			     hsa_packet_writer *write);
typedef int hsa_queue_creator(u64 agent, u32 size, u32 type, void *callback, void *data,
			      u32 scratch_bytes, u32 lds_bytes, struct hsa_queue **queue);
typedef int hsa_sample_copier(void *source, size_t size, void *to);
typedef void hsa_sample_listener(void *data, size_t size, size_t lost, hsa_sample_copier *copy,
				 void *source);

/* The runtime's own calls, without the agent's hooks. */
extern struct rocr {
	int (*system_info)(u32 attribute, void *value);
	int (*iterate_agents)(hsa_visitor *visit, void *data);
	hsa_getter *agent_info;

	hsa_queue_creator *queue_create, *intercept_create;
	int (*intercept_register)(struct hsa_queue *queue, hsa_interceptor *intercept, void *data);
	int (*queues_create)(u64 agent, struct hsa_queue_request *requests,
			     u32 count); /* or NULL */
	int (*queue_destroy)(struct hsa_queue *queue);
	int (*queue_set_priority)(struct hsa_queue *queue, u32 priority);
	int (*queue_set_cu_mask)(struct hsa_queue *queue, u32 bits, const u32 *mask);
	int (*queue_set_profiling)(struct hsa_queue *queue, int enable);
	int (*dispatch_time)(u64 agent, u64 signal, struct hsa_times *times);

	int (*signal_create)(s64 value, u32 consumer_count, const u64 *consumers, u64 attributes,
			     u64 *signal);
	int (*signal_destroy)(u64 signal);
	s64 (*signal_load)(u64 signal);
	void (*signal_store)(u64 signal, s64 value);

	int (*iterate_pools)(u64 agent, hsa_visitor *visit, void *data);
	hsa_getter *pool_info;
	int (*allocate)(u64 pool, size_t size, u32 flags, void **memory);
	int (*free)(void *memory);
	int (*allow_access)(u32 count, const u64 *agents, const u32 *flags, const void *memory);
	int (*copy)(void *to, const void *from, size_t size);

	int (*executable_freeze)(u64 executable, const char *options);
	int (*executable_destroy)(u64 executable);
	int (*iterate_code)(u64 executable, hsa_member_visitor *visit, void *data);
	hsa_getter *code_info;
	int (*iterate_symbols)(u64 executable, hsa_member_visitor *visit, void *data);
	hsa_getter *symbol_info;

	/* NULL before ROCm 6.2. */
	int (*iterate_sample_methods)(u64 agent,
				      int (*visit)(const struct hsa_sample_method *method,
						   void *data),
				      void *data);
	int (*sampler_create)(u64 agent, u32 method, u32 unit, size_t interval, size_t latency,
			      size_t buffer_size, hsa_sample_listener *listen, void *data,
			      u64 *sampler);
	int (*sampler_destroy)(u64 sampler);
	int (*sampler_start)(u64 sampler);
	int (*sampler_stop)(u64 sampler);
	int (*sampler_flush)(u64 sampler);
} rocr;

struct rocr_table;

/* Fills @rocr. False if the tables are of a version that is not known. */
bool rocr_read(const struct rocr_table *root);

/* Puts each call that @hooks has in the place of the runtime's own. */
void rocr_hook(const struct rocr_table *root, const struct rocr *hooks);

#endif
