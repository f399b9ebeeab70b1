// SPDX-License-Identifier: GPL-2.0
/* An MMAP3 covers the range that the call affected, not the VMA it joined. */
#include <sys/personality.h>
#include <sys/syscall.h>

#include "common/arena.h"

/* Without merged VMAs, these tests would prove nothing. */
static bool one_vma(const char *start, size_t nr)
{
	const struct mapping *map;
	struct space proc = {};
	bool merged;

	map = space_read(&proc, getpid()) ? NULL : space_find(&proc, addr_of(start));
	merged = map && map->end >= addr_of(start) + pages(nr);
	space_free(&proc);
	return merged;
}

TEST_F(arena, mmap_merges_with_either_side)
{
	GIVEN(4, 2, PROT_RX, FILE_A, 14);

	MAP(6, 1, PROT_RX, FILE_A, 16);
	EXPECT_RECORDS(MAPPED(6, 1, MMAP, PROT_RX, FILE_A, 16));
	MAP(1, 3, PROT_RX, FILE_A, 11);
	EXPECT_RECORDS(MAPPED(1, 3, MMAP, PROT_RX, FILE_A, 11));
	EXPECT_TRUE(one_vma(PAGE(1), 6));
}

TEST_F(arena, mmap_fills_a_gap)
{
	GIVEN(0, 2, PROT_RX, ANON, 0);
	GIVEN(3, 2, PROT_RX, ANON, 0);

	MAP(2, 1, PROT_RX, ANON, 0);
	EXPECT_RECORDS(MAPPED(2, 1, MMAP, PROT_RX, ANON, 0));
	EXPECT_TRUE(one_vma(PAGE(0), 5));
}

TEST_F(arena, mmap_data)
{
	GIVEN(0, 2, PROT_RW, FILE_A, 0);

	MAP(2, 2, PROT_RW, FILE_A, 2);
	MAP(8, 1, PROT_NONE, ANON, 0);
	EXPECT_RECORDS(MAPPED(2, 2, MMAP, PROT_RW, FILE_A, 2),
		       MAPPED(8, 1, MMAP, PROT_NONE, ANON, 0));
}

TEST_F(arena, length_is_rounded_up)
{
	ASSERT_EQ(PAGE(0), mmap(PAGE(0), pages(1) + 1, PROT_RX, MAP_PRIVATE | MAP_FIXED,
				self->files[FILE_A], 0));
	EXPECT_RECORDS(MAPPED(0, 2, MMAP, PROT_RX, FILE_A, 0));
}

TEST_F(arena, read_implies_exec)
{
	ASSERT_LE(0, personality(READ_IMPLIES_EXEC));
	MAP(0, 1, PROT_READ, FILE_A, 0);
	EXPECT_RECORDS(MAPPED(0, 1, MMAP, PROT_RX, FILE_A, 0));
}

/* A JIT makes neighbouring pages executable in turn. */
TEST_F(arena, mprotect_in_turn)
{
	GIVEN(0, 8, PROT_RW, ANON, 0);
	memset(PAGE(0), 1, pages(8));

	for (int i = 0; i < 8; i++) {
		ASSERT_EQ(0, mprotect(PAGE(i), pages(1), PROT_RX));
		EXPECT_RECORDS(MAPPED(i, 1, MPROTECT, PROT_RX, ANON, 0));
	}
	EXPECT_TRUE(one_vma(PAGE(0), 8));
}

TEST_F(arena, mprotect_offset)
{
	GIVEN(0, 8, PROT_READ, FILE_A, 5);

	ASSERT_EQ(0, mprotect(PAGE(3), pages(2), PROT_RX));
	EXPECT_RECORDS(MAPPED(3, 2, MPROTECT, PROT_RX, FILE_A, 8));
	ASSERT_EQ(0, mprotect(PAGE(5), pages(1), PROT_RX));
	EXPECT_RECORDS(MAPPED(5, 1, MPROTECT, PROT_RX, FILE_A, 10));
	ASSERT_EQ(0, mprotect(PAGE(2), pages(1), PROT_RX));
	EXPECT_RECORDS(MAPPED(2, 1, MPROTECT, PROT_RX, FILE_A, 7));
	EXPECT_TRUE(one_vma(PAGE(2), 4));
}

TEST_F(arena, mprotect_reports_only_changes)
{
	GIVEN(0, 2, PROT_READ, FILE_A, 0);
	GIVEN(2, 2, PROT_RX, FILE_A, 2);
	GIVEN(4, 2, PROT_RW, FILE_B, 7);

	ASSERT_EQ(0, mprotect(PAGE(1), pages(4), PROT_RX));
	EXPECT_RECORDS(MAPPED(1, 1, MPROTECT, PROT_RX, FILE_A, 1),
		       MAPPED(4, 1, MPROTECT, PROT_RX, FILE_B, 7));
	ASSERT_EQ(0, mprotect(PAGE(1), pages(4), PROT_RX));
	EXPECT_NO_RECORDS();
}

TEST_F(arena, mprotect_fails_half_way)
{
	GIVEN(0, 2, PROT_READ, FILE_A, 0);
	GIVEN(3, 2, PROT_READ, FILE_A, 3);

	ASSERT_EQ(-1, mprotect(PAGE(0), pages(5), PROT_RX));
	EXPECT_RECORDS(MAPPED(0, 2, MPROTECT, PROT_RX, FILE_A, 0));
}

TEST_F(arena, splitting_alone_is_silent)
{
	GIVEN(0, 4, PROT_RX, FILE_A, 0);

	ASSERT_EQ(0, madvise(PAGE(1), pages(1), MADV_DONTFORK));
	ASSERT_EQ(0, madvise(PAGE(0), pages(4), MADV_DONTNEED));
	EXPECT_NO_RECORDS();
}

TEST_F(arena, remap_file_pages)
{
	ASSERT_EQ(PAGE(0), mmap(PAGE(0), pages(4), PROT_RX, MAP_SHARED | MAP_FIXED,
				self->files[FILE_A], 0));
	EXPECT_RECORDS(MAPPED(0, 4, MMAP, PROT_RX, FILE_A, 0));

	ASSERT_EQ(0, remap_file_pages(PAGE(1), pages(1), 0, 9, 0));
	EXPECT_RECORDS(GONE(1, 1, REPLACED, PROT_RX),
		       MAPPED(1, 1, MMAP, PROT_RX, FILE_A, 9));
}

TEST_F(arena, brk)
{
	char *old = (char *)syscall(__NR_brk, 0);

	self->base = old + -addr_of(old) % pages(1);
	syscall(__NR_brk, PAGE(2));
	EXPECT_RECORDS(MAPPED(0, 2, OTHER, PROT_RW, ANON, 0));
	syscall(__NR_brk, PAGE(4) + 1);
	EXPECT_RECORDS(MAPPED(2, 3, OTHER, PROT_RW, ANON, 0));
	syscall(__NR_brk, PAGE(5));
	EXPECT_NO_RECORDS();

	ASSERT_EQ(0, mprotect(PAGE(3), pages(1), PROT_RWX));
	EXPECT_RECORDS(MAPPED(3, 1, MPROTECT, PROT_RWX, ANON, 0));
	syscall(__NR_brk, old);
	EXPECT_RECORDS(GONE(0, 3, UNMAP, PROT_RW), GONE(3, 1, UNMAP, PROT_RWX),
		       GONE(4, 1, UNMAP, PROT_RW));
}

/* Whether a growing stack is reported whole or in part, the new pages are in it. */
TEST_F(arena, stack_growth)
{
	const struct record *rec;

	ASSERT_EQ(PAGE(8), mmap(PAGE(8), pages(2), PROT_RWX,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_GROWSDOWN, -1, 0));
	EXPECT_RECORDS(MAPPED(8, 2, MMAP, PROT_RWX, ANON, 0));

	__atomic_store_n(PAGE(5), 1, __ATOMIC_RELAXED);
	ASSERT_EQ(1, listener_read(&self->l));
	rec = &self->l.records[0];
	EXPECT_EQ(ORIGIN_OTHER, rec->origin);
	EXPECT_EQ(PROT_RWX, rec->prot);
	EXPECT_EQ(addr_of(PAGE(5)), rec->addr);
	EXPECT_TRUE(rec->len == pages(3) || rec->len == pages(5));
}

TEST_HARNESS_MAIN
