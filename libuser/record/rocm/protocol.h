/* SPDX-License-Identifier: MIT */
/*
 * What passes between the agent, inside a ROCm process, and the recorder. Both come from one build
 * and run on one machine, so these structures are sent as they are. See docs/internals/agent.md.
 *
 * The agent appends records to a log file. To get an answer it calls the recorder: it connects to
 * a socket, sends a request and reads the reply. Times are CLOCK_MONOTONIC, in nanoseconds.
 */
#ifndef RECORD_ROCM_PROTOCOL_H
#define RECORD_ROCM_PROTOCOL_H

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/util.h"

#define AGENT_LIBRARY "libsqtrace-agent.so"
/* Holds the socket's name. */
#define AGENT_VARIABLE "SQTRACE_AGENT"
/* Raise it with any change to this file. */
#define AGENT_PROTOCOL 2

#define AGENT_MAX_ENGINES 32
#define AGENT_TEXT_MAX 1024
#define AGENT_STACK_MAX 256
#define AGENT_BUILD_ID_MAX 32
#define AGENT_PM4_DWORDS 4096
#define AGENT_STATUS_BYTES KIB(4)

/* The longest that a launch waits for anything on the GPU. Any longer wait could be a deadlock. */
#define AGENT_PATIENCE_NS (10 * NSEC_PER_SEC)

/* The name is abstract, so it needs no folder. Gives the address's length. */
static inline socklen_t agent_socket_address(struct sockaddr_un *address, const char *name)
{
	size_t length = min(strlen(name), sizeof(address->sun_path) - 1);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, name, length);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* Anybody can reach an abstract name, so each end checks the other. Gives 0 for another user's. */
static inline pid_t agent_trusted_peer(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != geteuid())
		return 0;
	/* A process in an outer pid namespace has none in ours. */
	return peer.pid ?: -1;
}

enum agent_request_kind {
	REQUEST_HELLO,	 /* the reply is a struct agent_settings */
	REQUEST_PROBLEM, /* there is no reply */
	REQUEST_LAUNCH,	 /* the reply is a struct launch_answer */
	/*
	 * Follows an answer to trace, on the same connection; the reply is a struct trace_packets.
	 * The GPU's trace units belong to that connection until it closes.
	 */
	REQUEST_PACKETS,
};

struct launch_question {
	u32 kernel, gpu;
	u64 groups;  /* in its grid */
	u64 earlier; /* launches of this kernel */
	u64 unasked; /* those since the last question that could have been traced */
};

struct trace_addresses {
	u64 status, data;
};

struct agent_request {
	u32 protocol;
	enum agent_request_kind kind;
	u32 process; /* from the settings; NO_INDEX before those */
	union {
		char text[AGENT_TEXT_MAX]; /* the program's name, or the problem */
		struct launch_question launch;
		struct trace_addresses addresses;
	};
};

struct agent_settings {
	u32 process;
	bool traces, stacks;
	u32 sample_interval_us; /* 0 for no PC samples */
	char log_path[PATH_MAX];
	char range_pattern[AGENT_TEXT_MAX]; /* or empty */
};

struct launch_answer {
	u64 data_bytes; /* the VRAM to allocate for its trace; 0 if it is not to be traced */
	u64 pass;	/* how many more launches to let by without asking */
};

/* The registers that the stop packets save for each engine. */
struct saved_status {
	u32 status, counter, write_pointer, reserved;
	u64 clocks[2];
};

struct trace_packets {
	u32 ib_flags; /* for the call of each buffer of packets */
	u32 start_dwords, stop_dwords;
	u32 dwords[AGENT_PM4_DWORDS]; /* the start, then the stop */
	/* A stream has ((write_pointer - first_line) & line_mask) lines of 32 bytes. */
	u32 line_mask;
	struct {
		u64 offset, size; /* in the data; the size is 0 if it is not traced */
		u32 first_line;
	} engines[AGENT_MAX_ENGINES];
};

/* The log. Records of a kind are numbered from 0 in their order, and refer to earlier ones so. */
enum log_kind {
	LOG_GPU,
	LOG_CODE,
	LOG_UNLOAD,
	LOG_KERNEL,
	LOG_MODULE,
	LOG_PLACE,
	LOG_STACK,
	LOG_RANGE,
	LOG_LAUNCH,
	LOG_STREAM,
	LOG_SAMPLES,
	LOG_END,
	LOG_KIND_COUNT,
};

/* After it come the fields of its kind, and then a tail of any bytes. Text has no NUL. */
struct log_header {
	u32 kind;
	u32 tail_size;
};

/* Logged when the process makes its first queue there. */
struct log_gpu {
	u32 pci_domain, pci_location; /* bus << 8 | device << 3 | function */
	u32 engines, xccs;	      /* the engines of all XCCs together */
	char target[64];
};

/* The tail is its ELF file. */
struct log_code {
	u64 base;
};

struct log_unload {
	u64 time;
	u64 code;
};

/* Logged at its first launch. The tail is its symbol. */
struct log_kernel {
	u64 time;
	u64 code; /* NO_INDEX, and no symbol, if the runtime did not load it */
};

/* The program, or a library that it has loaded. The tail is the path of its file. */
struct log_module {
	u32 build_id_size;
	u8 build_id[AGENT_BUILD_ID_MAX];
};

/* A call in a module. One in Python has no module; its tail is a function and a file, each with a NUL. */
struct log_place {
	u64 vaddr;
	u32 module; /* or NO_INDEX */
	u32 line;   /* in Python */
};

/* LOG_STACK has only a tail: the u32 of each place, innermost first, with NO_INDEX for a gap. */

/* Of ROCTx. The tail is its name. */
struct log_range {
	u32 outer; /* or NO_INDEX */
};

/* Logged when it has finished. */
struct log_launch {
	u64 number; /* counts the process's launches from 1 */
	u64 submit_time;
	u64 begin_time, end_time; /* on the GPU; 0 if the process ended first */
	u32 kernel, gpu, queue, thread;
	u32 stack, range; /* or NO_INDEX */
	u32 grid[3];	  /* in work-items */
	u16 group[3];
	bool traced;
	u32 lds_bytes, scratch_bytes;
};

/* Of the trace that the process has on @gpu. The tail is what the engine wrote. */
struct log_stream {
	u32 gpu, engine;
	struct saved_status status;
};

/* The tail is ROCr's records of host traps. */
struct log_samples {
	u64 begin_time, end_time;
	u64 lost;
	u64 gpu;
};

/* A process that is killed, or ends by _exit() or exec(), does not get this far. */
struct log_end {
	u64 time;
};

#endif
