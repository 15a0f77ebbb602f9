/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Every difference between the kernels that the module builds on, from 6.1 up. */
#ifndef SQTRACE_COMPAT_H
#define SQTRACE_COMPAT_H

#include <linux/dma-buf.h>
#include <linux/module.h>
#include <linux/version.h>

/* Until 6.2 the exporter took the reservation lock to map a buffer. Now its caller does. */
#if KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE
#define SQTRACE_VMAP_NEEDS_LOCK false
#else
#define SQTRACE_VMAP_NEEDS_LOCK true
#endif

/* From 6.13 a symbol namespace is a string. */
#if KERNEL_VERSION(6, 13, 0) > LINUX_VERSION_CODE
#define SQTRACE_IMPORT_DMA_BUF() MODULE_IMPORT_NS(DMA_BUF)
#else
#define SQTRACE_IMPORT_DMA_BUF() MODULE_IMPORT_NS("DMA_BUF")
#endif

/*
 * A pinned buffer never moves, yet older kernels insist on a move_notify callback. Newer ones call
 * it invalidate_mappings. It is the second member under either name.
 */
#define SQTRACE_IMPORTER_OPS(callback)             \
	{                                          \
		.allow_peer2peer = false, callback \
	}

#endif
