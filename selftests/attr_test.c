// SPDX-License-Identifier: GPL-2.0
/* Which combinations of attribute bits are accepted, and from whom. */
#include "common/test.h"

static int try_open(unsigned int what)
{
	struct perf_event_attr attr;
	int fd;

	event_attr(&attr, what);
	fd = event_open(&attr, 0, -1, -1, 0);
	return fd < 0 ? fd : close(fd);
}

FIXTURE(invalid) {};

FIXTURE_VARIANT(invalid) {
	unsigned int what;
};

FIXTURE_VARIANT_ADD(invalid, mmap3_alone) { EV_MMAP3 };
FIXTURE_VARIANT_ADD(invalid, mmap3_with_mmap2) { EV_TEXT | EV_MMAP2 };
FIXTURE_VARIANT_ADD(invalid, mmap3_with_build_id) { EV_TEXT | EV_BUILD_ID };
FIXTURE_VARIANT_ADD(invalid, munmap_without_mmap3) { EV_MMAP | EV_MUNMAP };
FIXTURE_VARIANT_ADD(invalid, on_fork_without_mmap3) { EV_MMAP | EV_ON_FORK };

FIXTURE_SETUP(invalid)
{
	REQUIRE_EVENT(EV_TEXT);
}

FIXTURE_TEARDOWN(invalid)
{
}

TEST_F(invalid, einval)
{
	EXPECT_EQ(-EINVAL, try_open(variant->what));
}

static bool is_valid(unsigned int what)
{
	if (!(what & EV_MMAP3))
		return !(what & (EV_MUNMAP | EV_ON_FORK));
	return (what & (EV_MMAP | EV_DATA)) && !(what & (EV_MMAP2 | EV_BUILD_ID));
}

TEST(every_combination)
{
	REQUIRE_EVENT(EV_TEXT);

	for (unsigned int what = 0; what < 2 * EV_INHERIT; what++) {
		EXPECT_EQ(is_valid(what) ? 0 : -EINVAL, try_open(what))
			TH_LOG("bits %#x", what);
	}
}

TEST(unprivileged)
{
	struct elf_spec spec = { .id = build_id_make(20, 1) };
	int fd = memfd_create("elf", 0);
	struct listener l;
	char *addr;

	ASSERT_EQ(0, drop_privileges());
	REQUIRE_EVENT(EV_MUNMAP | EV_ON_FORK);
	ASSERT_EQ(0, elf_write(fd, &spec));
	ASSERT_EQ(0, listener_start(&l, EV_TEXT | EV_MUNMAP | EV_ON_FORK | EV_INHERIT, 0));

	addr = map_pages(NULL, 1, PROT_RX, fd, 0);
	ASSERT_EQ(0, munmap(addr, pages(1)));

	ASSERT_EQ(2, listener_read(&l));
	EXPECT_EQ(addr_of(addr), l.records[0].addr);
	EXPECT_TRUE(same_inode(&l.records[0], fd));
	EXPECT_TRUE(build_id_matches(&l.records[0], &spec.id));
	EXPECT_EQ(RECORD_MUNMAP, l.records[1].type);
}

TEST_HARNESS_MAIN
