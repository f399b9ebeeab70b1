// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>

/* libiberty.h would have a basename() and an ARRAY_SIZE() of its own. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "base/bytes.h"
#include "base/thread.h"
#include "demangle.h"

/* Back references let a short name stand for an endless one. A longer result is given up. */
#define MAX_DEMANGLED		(4 << 20)

/* libiberty keeps all its state on the stack. A longer name gets a stack of its own. */
#define MAX_ON_OUR_STACK	256
#define MAX_MANGLED		(1 << 20)
#define BASE_STACK		(2 << 20)
#define STACK_PER_BYTE		1024
#define STACK_PER_PAIR		64

/* @overflow leaves the demangler, which has allocated nothing. @plain is the result. */
struct job {
	const char *name;
	struct bytes text;
	jmp_buf overflow;
	char *plain;
};

static void append(const char *text, size_t len, void *arg)
{
	struct job *job = arg;

	bytes_add(&job->text, text, len);
	if (job->text.size > MAX_DEMANGLED || job->text.failed)
		longjmp(job->overflow, 1);
}

/* Rust's older scheme is valid C++ mangling too, so it is tried first. */
static bool demangle_rust_or_cxx(struct job *job)
{
	const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;

	if (setjmp(job->overflow))
		return false;
	if (!rust_demangle_callback(job->name, DMGL_NO_OPTS, append, job)) {
		job->text.size = 0;
		if (!cplus_demangle_v3_callback(job->name, options, append, job))
			return false;
	}
	append("", 1, job);
	return true;
}

static void *run_job(void *arg)
{
	struct job *job = arg;

	if (job->name[1] == 'D')
		job->plain = dlang_demangle(job->name, DMGL_DLANG);
	else if (demangle_rust_or_cxx(job))
		job->plain = strdup(job->text.data);
	free(job->text.data);
	return NULL;
}

/* To print, libiberty also reserves room for each pair of a template and a reference. */
static __u64 stack_needed(const char *name)
{
	__u64 templates = 0, references = 0;

	for (const char *c = name; *c; c++) {
		templates += *c == 'I';
		references += *c == 'R' || *c == 'O';
	}
	return BASE_STACK + STACK_PER_BYTE * (__u64)strlen(name) + STACK_PER_PAIR * templates * references;
}

static void run_on_own_stack(struct job *job)
{
	__u64 size = stack_needed(job->name);
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	if (size == (size_t)size && !pthread_attr_setstacksize(&attr, size) &&
	    !start_thread(&thread, &attr, run_job, job))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attr);
}

static char *demangle_with_libiberty(const char *name)
{
	struct job job = { .name = name };

	if (strlen(name) <= MAX_ON_OUR_STACK)
		run_job(&job);
	else if (strlen(name) <= MAX_MANGLED)
		run_on_own_stack(&job);
	return job.plain;
}

/* libiberty returns "<name>" for what it does not understand. */
static char *demangle_ada(const char *name)
{
	char *plain = ada_demangle(name, DMGL_GNAT);

	if (plain[0] != '<')
		return plain;
	free(plain);
	return NULL;
}

/* The value of "$XX" if it stands for a printable character, or else 0 */
static char ocaml_escape(const char *at)
{
	if (at[0] != '$' || at[1] < '2' || at[1] > '7' || !isxdigit((unsigned char)at[2]))
		return 0;
	return strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
}

/* "camlList__map_81" is List.map_81. Releases differ in the separator: "__", "." or "$". */
static char *demangle_ocaml(const char *name)
{
	char *plain = malloc(strlen(name)), *out = plain;

	if (!plain)
		return NULL;
	for (const char *at = name + strlen("caml"); *at; at++) {
		if (ocaml_escape(at)) {
			*out++ = ocaml_escape(at);
			at += 2;
		} else if (starts_with(at, "__")) {
			*out++ = '.';
			at++;
		} else {
			*out++ = *at == '$' ? '.' : *at;
		}
	}
	*out = '\0';
	return plain;
}

typedef char *(*demangler)(const char *name);

static demangler choose_demangler(const char *name, bool ada)
{
	if (name[0] == '_' && name[1] && strchr("ZRD", name[1]))
		return demangle_with_libiberty;
	if (starts_with(name, "caml") && isupper((unsigned char)name[4]) &&
	    (strstr(name, "__") || strpbrk(name, ".$")))
		return demangle_ocaml;
	if (starts_with(name, "_ada_") || (ada && islower((unsigned char)name[0]) && strstr(name, "__")))
		return demangle_ada;
	return NULL;
}

char *mmap3_demangle(const char *name, bool ada)
{
	demangler demangle = choose_demangler(name, ada);
	char *base, *plain, *whole;
	const char *suffix;

	if (!demangle)
		return NULL;
	/* The demanglers reject @plt, and D's and Ada's also .part.0, so a suffix is put back afterwards. */
	suffix = name + strcspn(name, starts_with(name, "_D") || demangle == demangle_ada ? "@." : "@");
	/* Ada numbers its nested subprograms, and its demangler drops that. */
	if (demangle == demangle_ada && *suffix == '.' && isdigit((unsigned char)suffix[1]))
		suffix += 1 + strspn(suffix + 1, "0123456789");
	base = strndup(name, suffix - name);
	plain = base ? demangle(base) : NULL;
	if (!plain || asprintf(&whole, "%s%s", plain, suffix) < 0)
		whole = NULL;
	free(plain);
	free(base);
	return whole;
}
