/* SPDX-License-Identifier: MIT */
/*
 * The released layouts, for 64-bit and 32-bit callers alike. Lines may be added, and a structure
 * that starts with its size may grow; nothing else here may ever change.
 *
 * The includer defines LAYOUT_CHECK(actual, expected).
 */
#include <linux/sqtrace.h>
#include <stddef.h>

#define STRUCT(name, size) LAYOUT_CHECK(sizeof(struct sqtrace_##name), size)
#define FIELD(name, field, offset, size)                              \
	LAYOUT_CHECK(offsetof(struct sqtrace_##name, field), offset); \
	LAYOUT_CHECK(sizeof(((struct sqtrace_##name *)0)->field), size)

STRUCT(info, 56);
FIELD(info, size, 0, 4);
FIELD(info, abi_version, 4, 4);
FIELD(info, max_pinned_bytes, 8, 8);
FIELD(info, pinned_bytes, 16, 8);
FIELD(info, max_buffers, 24, 4);
FIELD(info, max_deadline_ms, 28, 4);
FIELD(info, max_rate, 32, 4);
FIELD(info, max_ring_samples, 36, 4);
FIELD(info, quarantined, 40, 4);
FIELD(info, state, 44, 4);
FIELD(info, stop_cause, 48, 4);
FIELD(info, stop_error, 52, 4);

STRUCT(attach, 208);
FIELD(attach, size, 0, 4);
FIELD(attach, flags, 4, 4);
FIELD(attach, drm_fd, 8, 4);
FIELD(attach, regs_fd, 12, 4);
FIELD(attach, gfxoff_fd, 16, 4);
FIELD(attach, wave_fd, 20, 4);
FIELD(attach, gc_major, 24, 4);
FIELD(attach, gc_minor, 28, 4);
FIELD(attach, engine_mask, 32, 4);
FIELD(attach, capabilities, 36, 4);
FIELD(attach, pasid_table, 40, 4);
FIELD(attach, xcc_count, 44, 4);
FIELD(attach, xcc_offsets, 48, 32);
FIELD(attach, xcc_cus, 80, 128);

STRUCT(pin, 32);
FIELD(pin, size, 0, 4);
FIELD(pin, flags, 4, 4);
FIELD(pin, dmabuf_fd, 8, 4);
FIELD(pin, phase_offset, 12, 4);
FIELD(pin, bytes, 16, 8);
FIELD(pin, total_bytes, 24, 8);

STRUCT(arm, 16);
FIELD(arm, size, 0, 4);
FIELD(arm, flags, 4, 4);
FIELD(arm, deadline_ms, 8, 4);
FIELD(arm, reserved, 12, 4);

STRUCT(engine_status, 32);
FIELD(engine_status, engine, 0, 4);
FIELD(engine_status, control, 4, 4);
FIELD(engine_status, status, 8, 4);
FIELD(engine_status, status2, 12, 4);
FIELD(engine_status, write_pointer, 16, 4);
FIELD(engine_status, counter, 20, 4);
FIELD(engine_status, buffer_size, 24, 4);
FIELD(engine_status, mask, 28, 4);

STRUCT(snapshot, 48);
FIELD(snapshot, size, 0, 4);
FIELD(snapshot, capacity, 4, 4);
FIELD(snapshot, engines, 8, 8);
FIELD(snapshot, timestamp_ns, 16, 8);
FIELD(snapshot, count, 24, 4);
FIELD(snapshot, phase, 28, 4);
FIELD(snapshot, perfmon_control, 32, 4);
FIELD(snapshot, reserved, 36, 4);
FIELD(snapshot, xcc, 40, 4);
FIELD(snapshot, reserved2, 44, 4);

STRUCT(disarm, 272);
FIELD(disarm, size, 0, 4);
FIELD(disarm, cause, 4, 4);
FIELD(disarm, forced, 8, 4);
FIELD(disarm, count, 12, 4);
FIELD(disarm, engines, 16, 256);

STRUCT(sampler, 88);
FIELD(sampler, size, 0, 4);
FIELD(sampler, rate, 4, 4);
FIELD(sampler, duty_percent, 8, 4);
FIELD(sampler, ring_samples, 12, 4);
FIELD(sampler, slots, 16, 4);
FIELD(sampler, reserved, 20, 4);
FIELD(sampler, cu_mask, 24, 64);

STRUCT(wave_sample, 64);
FIELD(wave_sample, pc, 0, 8);
FIELD(wave_sample, exec, 8, 8);
FIELD(wave_sample, status, 16, 4);
FIELD(wave_sample, pasid, 20, 4);
FIELD(wave_sample, vmid, 24, 1);
FIELD(wave_sample, engine, 25, 1);
FIELD(wave_sample, array, 26, 1);
FIELD(wave_sample, cu, 27, 1);
FIELD(wave_sample, simd, 28, 1);
FIELD(wave_sample, slot, 29, 1);
FIELD(wave_sample, xcc, 30, 2);
FIELD(wave_sample, hw_id, 32, 4);
FIELD(wave_sample, hw_id2, 36, 4);
FIELD(wave_sample, phase, 40, 4);
FIELD(wave_sample, reserved2, 44, 4);
FIELD(wave_sample, timestamp_ns, 48, 8);
FIELD(wave_sample, sequence, 56, 8);

STRUCT(sampler_totals, 48);
FIELD(sampler_totals, probes, 0, 8);
FIELD(sampler_totals, empty, 8, 8);
FIELD(sampler_totals, rejected, 16, 8);
FIELD(sampler_totals, overlapped, 24, 8);
FIELD(sampler_totals, produced, 32, 8);
FIELD(sampler_totals, dropped, 40, 8);

STRUCT(read_samples, 80);
FIELD(read_samples, size, 0, 4);
FIELD(read_samples, capacity, 4, 4);
FIELD(read_samples, samples, 8, 8);
FIELD(read_samples, timeout_ms, 16, 4);
FIELD(read_samples, count, 20, 4);
FIELD(read_samples, totals, 24, 48);
FIELD(read_samples, unreadable, 72, 8);

STRUCT(recover, 16);
FIELD(recover, size, 0, 4);
FIELD(recover, flags, 4, 4);
FIELD(recover, released, 8, 4);
FIELD(recover, remaining, 12, 4);
