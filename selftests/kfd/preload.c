// SPDX-License-Identifier: MIT
/*
 * The C library's calls that reach the GPU's files. Paths are sent to the machine's folder, where
 * each device is an empty file; ioctl(), mmap() and fstat() on one of those are answered here.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "kfd/kfd.h"

#define DRM_MAJOR 226
#define NOT_A_DEVICE (-2)
#define KFD_DEVICE (-1)

/* Under libc's name, whatever its headers have made of that name. */
#define REPLACE(type, name, ...)                                                            \
	__attribute__((visibility("default"))) type sim_##name(__VA_ARGS__) __asm__(#name); \
	type sim_##name(__VA_ARGS__)
#define REPLACE_TOO(name, with)               \
	__attribute__((visibility("default"), \
		       alias(#with))) typeof(sim_##with) sim_##name __asm__(#name)

/* /dev/kfd, then the render nodes. */
static struct stat devices[1 + SIM_MAX_GPUS];

__attribute__((constructor)) static void find_machine(void)
{
	char path[2 * PATH_MAX];

	if (kfd.root[0] || !getenv(MACHINE_VARIABLE))
		return;
	snprintf(kfd.root, sizeof(kfd.root), "%s", getenv(MACHINE_VARIABLE));
	for (u32 i = 0; i < ARRAY_SIZE(devices); i++) {
		snprintf(path, sizeof(path), i ? "%s/dev/dri/renderD%u" : "%s/dev/kfd", kfd.root,
			 FIRST_RENDER_MINOR + i - 1);
		fstatat(AT_FDCWD, path, &devices[i], 0);
	}
}

static const char *redirect(const char *path, char *room, size_t size)
{
	static const char *const prefixes[] = { "/dev/kfd", "/dev/dri", "/sys/class/drm",
						"/sys/dev/char/226:", "/sys/devices/virtual/kfd" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(path, prefixes[i], strlen(prefixes[i]))) {
			/* Another library's constructor may come before ours. */
			find_machine();
			snprintf(room, size, "%s%s", kfd.root, path);
			return room;
		}
	}
	return path;
}

#define REDIRECT(path) redirect(path, (char[2 * PATH_MAX]){}, 2 * PATH_MAX)

/* The GPU's index for a render node. */
static int device_of(const struct stat *file)
{
	for (int i = 0; i < (int)ARRAY_SIZE(devices); i++) {
		if (file->st_ino && file->st_ino == devices[i].st_ino &&
		    file->st_dev == devices[i].st_dev)
			return i - 1;
	}
	return NOT_A_DEVICE;
}

static int device_behind(int fd)
{
	struct stat file;

	return fd < 0 || fstatat(fd, "", &file, AT_EMPTY_PATH) ? NOT_A_DEVICE : device_of(&file);
}

static int describe(int fd, const char *path, struct stat *file, int flags)
{
	if (fstatat(fd, path, file, flags))
		return -1;
	if (device_of(file) >= 0) {
		file->st_mode = (file->st_mode & ~(mode_t)S_IFMT) | S_IFCHR;
		file->st_rdev = makedev(DRM_MAJOR, FIRST_RENDER_MINOR + (u32)device_of(file));
	}
	return 0;
}

REPLACE(int, open, const char *path, int flags, mode_t mode)
{
	return openat(AT_FDCWD, REDIRECT(path), flags, mode);
}

REPLACE(FILE *, fopen, const char *path, const char *mode)
{
	typeof(fopen) *real = dlsym(RTLD_NEXT, "fopen64");

	return real(REDIRECT(path), mode);
}

REPLACE(DIR *, opendir, const char *path)
{
	typeof(opendir) *real = dlsym(RTLD_NEXT, "opendir");

	return real(REDIRECT(path));
}

REPLACE(int, access, const char *path, int mode)
{
	return faccessat(AT_FDCWD, REDIRECT(path), mode, 0);
}

REPLACE(ssize_t, readlink, const char *path, char *target, size_t size)
{
	return readlinkat(AT_FDCWD, REDIRECT(path), target, size);
}

REPLACE(int, stat64, const char *path, struct stat *file)
{
	return describe(AT_FDCWD, REDIRECT(path), file, 0);
}

REPLACE(int, fstat64, int fd, struct stat *file)
{
	return describe(fd, "", file, AT_EMPTY_PATH);
}

/* conda-forge builds for a glibc in which those two had these names. */
REPLACE(int, __xstat64, int version __maybe_unused, const char *path, struct stat *file)
{
	return sim_stat64(path, file);
}

REPLACE(int, __fxstat64, int version __maybe_unused, int fd, struct stat *file)
{
	return sim_fstat64(fd, file);
}

REPLACE(void *, mmap, void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (!(flags & MAP_ANONYMOUS) && device_behind(fd) != NOT_A_DEVICE)
		fd = kfd.memory_file;
	return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

/* ioctls are told apart by number alone, since their structures grow between versions. */
REPLACE(int, ioctl, int fd, unsigned long request, void *data)
{
	int device = device_behind(fd), err;

	if (device == NOT_A_DEVICE)
		return (int)syscall(SYS_ioctl, fd, request, data);
	pthread_mutex_lock(&kfd.lock);
	kfd_start();
	if (device == KFD_DEVICE)
		err = kfd_ioctl(_IOC_NR(request), data);
	else
		err = render_ioctl(&kfd.gpus[device], _IOC_NR(request), data);
	pthread_mutex_unlock(&kfd.lock);
	if (err)
		errno = -err;
	return err ? -1 : 0;
}

REPLACE_TOO(open64, open);
REPLACE_TOO(fopen64, fopen);
REPLACE_TOO(mmap64, mmap);
