/* SPDX-License-Identifier: GPL-2.0 */
/* The kselftest harness as cppcheck needs to see it: tests are functions. */
#ifndef CPPCHECK_H
#define CPPCHECK_H

#define TEST(name)			static void name(void *_metadata)
#define TEST_F(fixture, name)		static void fixture##_##name(struct fixture *self)
#define TEST_F_TIMEOUT(fixture, name, ...) TEST_F(fixture, name)
#define FIXTURE(name)			struct name
#define FIXTURE_SETUP(name)		TEST_F(name, setup)
#define FIXTURE_TEARDOWN(name)		TEST_F(name, teardown)
#define FIXTURE_VARIANT(name)		struct name##_variant
#define FIXTURE_VARIANT_ADD(name, id)	static const struct name##_variant name##_##id =
#define TEST_HARNESS_MAIN

/* A check may be followed by a block that runs when it fails. */
#define CPPCHECK_COMPARE(a, b)		for (compare(a, b); failed();)
#define ASSERT_EQ(a, b)			CPPCHECK_COMPARE(a, b)
#define ASSERT_NE(a, b)			CPPCHECK_COMPARE(a, b)
#define ASSERT_LT(a, b)			CPPCHECK_COMPARE(a, b)
#define ASSERT_LE(a, b)			CPPCHECK_COMPARE(a, b)
#define ASSERT_GT(a, b)			CPPCHECK_COMPARE(a, b)
#define ASSERT_GE(a, b)			CPPCHECK_COMPARE(a, b)
#define EXPECT_EQ(a, b)			CPPCHECK_COMPARE(a, b)
#define EXPECT_NE(a, b)			CPPCHECK_COMPARE(a, b)
#define EXPECT_LT(a, b)			CPPCHECK_COMPARE(a, b)
#define EXPECT_LE(a, b)			CPPCHECK_COMPARE(a, b)
#define EXPECT_GT(a, b)			CPPCHECK_COMPARE(a, b)
#define EXPECT_GE(a, b)			CPPCHECK_COMPARE(a, b)
#define ASSERT_STREQ(a, b)		CPPCHECK_COMPARE(a, b)
#define ASSERT_STRNE(a, b)		CPPCHECK_COMPARE(a, b)
#define EXPECT_STREQ(a, b)		CPPCHECK_COMPARE(a, b)
#define EXPECT_STRNE(a, b)		CPPCHECK_COMPARE(a, b)
#define ASSERT_TRUE(a)			CPPCHECK_COMPARE(a, 0)
#define ASSERT_FALSE(a)			CPPCHECK_COMPARE(a, 0)
#define ASSERT_NULL(a)			CPPCHECK_COMPARE(a, 0)
#define EXPECT_TRUE(a)			CPPCHECK_COMPARE(a, 0)
#define EXPECT_FALSE(a)			CPPCHECK_COMPARE(a, 0)
#define EXPECT_NULL(a)			CPPCHECK_COMPARE(a, 0)

#endif
