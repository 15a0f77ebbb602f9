// SPDX-License-Identifier: MIT
/* What holds with no GPU: who may open the device, and the rules that all arguments follow. */
#include <linux/capability.h>
#include <sys/syscall.h>

#include "lib/harness.h"

#define NOBODY 65534

FIXTURE(argument)
{
	int fd;
	/* Two pages of zeros, of which the first word is the size. */
	uint32_t *words;
};

FIXTURE_VARIANT(argument)
{
	unsigned long command;
	uint32_t size, first_released_size;
	/* Of a zeroed argument, on a file that is not attached. */
	int result;
};

#define COMMAND(name, number, first_released_size, result)                         \
	FIXTURE_VARIANT_ADD(argument, name)                                        \
	{                                                                          \
		number, sizeof(struct sqtrace_##name), first_released_size, result \
	}

COMMAND(info, SQTRACE_IOC_INFO, 56, 0);
COMMAND(attach, SQTRACE_IOC_ATTACH, 40, -EINVAL);
COMMAND(pin, SQTRACE_IOC_PIN, 32, -ENXIO);
COMMAND(arm, SQTRACE_IOC_ARM, 16, -ENXIO);
COMMAND(snapshot, SQTRACE_IOC_SNAPSHOT, 40, -ENXIO);
COMMAND(disarm, SQTRACE_IOC_DISARM, 272, -ENXIO);
COMMAND(sampler, SQTRACE_IOC_SAMPLER, 88, -ENXIO);
COMMAND(read_samples, SQTRACE_IOC_READ_SAMPLES, 72, -ENXIO);
COMMAND(recover, SQTRACE_IOC_RECOVER, 16, 0);

FIXTURE_SETUP(argument)
{
	self->fd = open_device();
	self->words = shared_memory(2 * PAGE_BYTES);
}

FIXTURE_TEARDOWN(argument)
{
	close(self->fd);
}

TEST_F(argument, follows_the_size_and_pointer_rules)
{
	uint32_t *words = self->words;

	words[0] = variant->size;
	EXPECT_EQ(variant->result, call(self->fd, variant->command, words));
	words[0] = variant->first_released_size;
	EXPECT_EQ(variant->result, call(self->fd, variant->command, words));
	words[0] = variant->first_released_size - 1;
	EXPECT_EQ(-EINVAL, call(self->fd, variant->command, words));

	/* A newer caller is served, unless it asks for something that the module does not know. */
	words[0] = PAGE_BYTES;
	EXPECT_EQ(variant->result, call(self->fd, variant->command, words));
	words[0] = PAGE_BYTES + 1;
	EXPECT_EQ(-E2BIG, call(self->fd, variant->command, words));
	words[0] = variant->size + sizeof(*words);
	words[variant->size / sizeof(*words)] = 1;
	EXPECT_EQ(-E2BIG, call(self->fd, variant->command, words));

	EXPECT_EQ(-EFAULT, call(self->fd, variant->command, NULL));
	words[0] = variant->size;
	ASSERT_EQ(0, mprotect(words, PAGE_BYTES, PROT_READ));
	EXPECT_EQ(-EFAULT, call(self->fd, variant->command, words));
}

TEST(info_gives_the_limits)
{
	struct sqtrace_info info = module_info();

	EXPECT_EQ(SQTRACE_ABI_VERSION, info.abi_version);
	EXPECT_EQ(read_number("/sys/module/sqtrace/parameters/max_pinned_mb") << 20,
		  info.max_pinned_bytes);
	EXPECT_EQ(64, info.max_buffers);
	EXPECT_EQ(60000, info.max_deadline_ms);
	EXPECT_EQ(50000, info.max_rate);
	EXPECT_EQ(262144, info.max_ring_samples);
	EXPECT_EQ(SQTRACE_STATE_DETACHED, info.state);
	EXPECT_EQ(SQTRACE_STOP_NONE, info.stop_cause);
	EXPECT_EQ(0, info.stop_error);
}

TEST(recover_refuses_flags)
{
	struct sqtrace_recover recover = { .size = sizeof(recover), .flags = 1 };

	EXPECT_EQ(-EINVAL, call(open_device(), SQTRACE_IOC_RECOVER, &recover));
}

TEST(offers_only_its_ioctls)
{
	struct sqtrace_info info = { .size = sizeof(info) };
	int fd = open_device();

	EXPECT_EQ(-ENOTTY, call(fd, SQTRACE_IOC_INFO - 1, &info));
	EXPECT_EQ(-ENOTTY, call(fd, SQTRACE_IOC_RECOVER + 1, &info));
	EXPECT_EQ(-1, read(fd, &info, sizeof(info)));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(ENODEV, errno);
}

TEST(an_ordinary_user_cannot_open_it)
{
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(-1, open(DEVICE_PATH, O_RDONLY));
	EXPECT_EQ(EACCES, errno);
}

TEST(root_needs_cap_sys_admin)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	ASSERT_EQ(0, syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &= ~(uint32_t)CAP_TO_MASK(CAP_SYS_ADMIN);
	ASSERT_EQ(0, syscall(SYS_capset, &header, sets));
	EXPECT_EQ(-1, open(DEVICE_PATH, O_RDWR));
	EXPECT_EQ(EPERM, errno);
}

int main(int argc, char **argv)
{
	return run_with_device(argc, argv);
}
