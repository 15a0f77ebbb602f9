// SPDX-License-Identifier: MIT
/* PIN: its refusals, its caps, and that every pin is undone. */
#include "lib/harness.h"
#include "lib/vgem.h"

#define CAP_PARAMETER "/sys/module/sqtrace/parameters/max_pinned_mb"
#define MIB (1 << 20)

GPU_FIXTURE(pin, "navi31");

static int pin_new_buffer(struct client *client, size_t size)
{
	return do_pin(client->fd, client_buffer(client, size).dmabuf, 0, 0);
}

TEST_F(pin, lasts_until_close)
{
	struct client *client = &self->client;

	client_attach(client, &self->gpu);
	for (uint32_t pages = 1, total = 1; pages <= 3; total += ++pages) {
		struct buffer buffer = client_buffer(client, pages * PAGE_BYTES);
		struct sqtrace_pin pin = { .size = sizeof(pin), .dmabuf_fd = buffer.dmabuf };

		ASSERT_EQ(0, call(client->fd, SQTRACE_IOC_PIN, &pin));
		close(buffer.dmabuf);
		EXPECT_EQ(pages * PAGE_BYTES, pin.bytes);
		EXPECT_EQ(total * PAGE_BYTES, pin.total_bytes);
		EXPECT_EQ(total * PAGE_BYTES, module_info().pinned_bytes);
		EXPECT_EQ(pages, gpu_now(&self->gpu).pins);
	}
	close(client->fd);
	EXPECT_EQ(0, gpu_now(&self->gpu).pins);
	EXPECT_EQ(0, module_info().pinned_bytes);
}

TEST_F(pin, refuses_bad_values)
{
	struct client *client = &self->client;
	int page;

	client_attach(client, &self->gpu);
	page = client_buffer(client, PAGE_BYTES).dmabuf;
	EXPECT_EQ(-EINVAL, do_pin(client->fd, page, SQTRACE_PIN_STATUS << 1, 0));
	EXPECT_EQ(-EINVAL, do_pin(client->fd, page, 0, 4));
	EXPECT_EQ(-EINVAL, do_pin(client->fd, page, SQTRACE_PIN_STATUS, 2));
	EXPECT_EQ(-EINVAL, do_pin(client->fd, page, SQTRACE_PIN_STATUS, PAGE_BYTES));
	EXPECT_EQ(-EINVAL, do_pin(client->fd, page, SQTRACE_PIN_STATUS, UINT32_MAX - 3));
	EXPECT_EQ(-EBADF, do_pin(client->fd, -1, 0, 0));
	EXPECT_EQ(-EBADF, do_pin(client->fd, client->attach.drm_fd, 0, 0));
	EXPECT_EQ(0, gpu_now(&self->gpu).pins);
	EXPECT_EQ(0, do_pin(client->fd, page, SQTRACE_PIN_STATUS, PAGE_BYTES - 4));
}

TEST_F(pin, refuses_repeats)
{
	struct client *client = &self->client;

	client_pin(client, &self->gpu);
	EXPECT_EQ(-EEXIST, do_pin(client->fd, dup(client->trace.dmabuf), 0, 0));
	EXPECT_EQ(-EEXIST, do_pin(client->fd, client->commands.dmabuf, SQTRACE_PIN_STATUS, 0));
	EXPECT_EQ(2, gpu_now(&self->gpu).pins);
}

TEST_F(pin, refuses_while_armed)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	EXPECT_EQ(-EBUSY, pin_new_buffer(client, PAGE_BYTES));
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(0, pin_new_buffer(client, PAGE_BYTES));
}

TEST_F(pin, refuses_an_exporter_that_cannot_pin)
{
	int vgem = vgem_open();

	if (vgem < 0)
		SKIP(return, "vgem is not loaded");
	client_attach(&self->client, &self->gpu);
	EXPECT_EQ(-EOPNOTSUPP, do_pin(self->client.fd, vgem_export_buffer(vgem), 0, 0));
}

TEST_F(pin, refuses_a_buffer_of_another_gpu)
{
	struct sim_state second = gpu_plug("navi31", 0);
	struct client other;

	client_attach(&self->client, &self->gpu);
	client_open(&other, &second);
	EXPECT_EQ(-EXDEV, do_pin(self->client.fd, client_buffer(&other, PAGE_BYTES).dmabuf, 0, 0));
}

TEST_F(pin, passes_on_the_exporters_error)
{
	client_attach(&self->client, &self->gpu);
	gpu_fault_once(&self->gpu, SIM_FAULT_PIN_ERROR, EDQUOT, 0);
	EXPECT_EQ(-EDQUOT, pin_new_buffer(&self->client, PAGE_BYTES));
	EXPECT_EQ(0, module_info().pinned_bytes);
}

TEST_F(pin, caps_the_number_of_buffers)
{
	uint32_t limit = module_info().max_buffers;

	client_attach(&self->client, &self->gpu);
	for (uint32_t i = 0; i < limit; i++)
		ASSERT_EQ(0, pin_new_buffer(&self->client, PAGE_BYTES));
	EXPECT_EQ(-ENOSPC, pin_new_buffer(&self->client, PAGE_BYTES));
	EXPECT_EQ(limit, gpu_now(&self->gpu).pins);
}

TEST_F(pin, caps_the_bytes_of_all_users_together)
{
	struct sim_state second = gpu_plug("navi31", 0);
	long usual_cap = read_number(CAP_PARAMETER);
	struct client *client = &self->client, other;

	client_attach(client, &self->gpu);
	client_attach(&other, &second);
	write_number(CAP_PARAMETER, 1);
	EXPECT_EQ(-ENOSPC, pin_new_buffer(client, MIB + PAGE_BYTES));
	EXPECT_EQ(0, pin_new_buffer(client, MIB - PAGE_BYTES));
	EXPECT_EQ(0, pin_new_buffer(&other, PAGE_BYTES));
	EXPECT_EQ(-ENOSPC, pin_new_buffer(&other, PAGE_BYTES));
	close(client->fd);
	EXPECT_EQ(0, pin_new_buffer(&other, PAGE_BYTES));
	write_number(CAP_PARAMETER, usual_cap);
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
