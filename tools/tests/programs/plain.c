// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What C compilers and linkers do to functions: they fold, split, clone and alias them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE	__attribute__((noinline))

void unsized(void);
int twin_a(int x), twin_b(int x), exported(int x);

NOINLINE int twin_a(int x)
{
	return x * 7 + 1;
}

NOINLINE int twin_b(int x)
{
	return x * 7 + 1;
}

static NOINLINE int cloned(int x, int constant)
{
	while (constant--)
		x += rand();
	return x;
}

NOINLINE int exported(int x)
{
	if (__builtin_expect(x == 42, 0)) {
		perror("the cold part");
		abort();
	}
	return cloned(x, 100);
}

int other_name(int x) __attribute__((weak, alias("exported")));

static int chosen(int x)
{
	return x + 3;
}

static int (*resolver(void))(int)
{
	return chosen;
}

int indirect(int x) __attribute__((ifunc("resolver"), visibility("hidden")));

int main(int argc, char **argv)
{
	unsized();
	return twin_a(argc) + twin_b(argc) + exported(strlen(argv[0])) + indirect(argc);
}
