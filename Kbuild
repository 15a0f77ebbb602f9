# SPDX-License-Identifier: GPL-2.0 OR MIT

obj-m += sqtrace.o
sqtrace-y := $(addprefix kmod/,chip.o driver.o gpu.o main.o pin.o regs.o sampler.o session.o \
	trace.o)
ccflags-y := -I$(src)/include/uapi
