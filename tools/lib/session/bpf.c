// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Naming BPF programs. They come and go at the same addresses, so each needs a KSYMBOL record.
 * We write those of the programs that are loaded already, and the kernel those of later ones.
 * It takes CAP_SYS_ADMIN to list them; without it, only "-a" names the later ones.
 */
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "internal.h"
#include "names/btf.h"

/* The verifier's limit */
#define MAX_FUNCTIONS	256

/* The functions of one program. @btf is NULL if it has no type information. */
struct program {
	struct bpf_prog_info info;
	__u64 addrs[MAX_FUNCTIONS];
	__u32 lengths[MAX_FUNCTIONS];
	__u8 tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info types[MAX_FUNCTIONS];
	void *btf;
	__u32 btf_size;
};

static int call_bpf(int command, union bpf_attr *attr)
{
	int ret = syscall(SYS_bpf, command, attr, sizeof(*attr));

	return ret < 0 ? -errno : ret;
}

/* Step *@id on to the next program, or to the first from 0. Returns -ENOENT after the last. */
static int next_program(__u32 *id)
{
	union bpf_attr attr;
	int err;

	memset(&attr, 0, sizeof(attr));
	attr.start_id = *id;
	err = call_bpf(BPF_PROG_GET_NEXT_ID, &attr);
	*id = attr.next_id;
	return err;
}

/* @open is the command that gives a descriptor for @id. */
static int get_info(int open, __u32 id, void *info, size_t size)
{
	union bpf_attr attr;
	int fd, err;

	memset(&attr, 0, sizeof(attr));
	attr.start_id = id;
	fd = call_bpf(open, &attr);
	if (fd < 0)
		return fd;
	attr.info.bpf_fd = fd;
	attr.info.info_len = size;
	attr.info.info = (uintptr_t)info;
	err = call_bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
	close(fd);
	return err;
}

static void read_btf(struct program *prog)
{
	struct bpf_btf_info info = {};

	if (!prog->info.btf_id || get_info(BPF_BTF_GET_FD_BY_ID, prog->info.btf_id, &info, sizeof(info)))
		return;
	prog->btf = malloc(info.btf_size);
	prog->btf_size = prog->btf ? info.btf_size : 0;
	info = (struct bpf_btf_info){ .btf = (uintptr_t)prog->btf, .btf_size = prog->btf_size };
	if (get_info(BPF_BTF_GET_FD_BY_ID, prog->info.btf_id, &info, sizeof(info)))
		prog->btf_size = 0;
}

static int read_program(__u32 id, struct program *prog)
{
	int err;

	*prog = (struct program){ .info = {
		.nr_jited_ksyms = MAX_FUNCTIONS, .jited_ksyms = (uintptr_t)prog->addrs,
		.nr_jited_func_lens = MAX_FUNCTIONS, .jited_func_lens = (uintptr_t)prog->lengths,
		.nr_prog_tags = MAX_FUNCTIONS, .prog_tags = (uintptr_t)prog->tags,
		.nr_func_info = MAX_FUNCTIONS, .func_info = (uintptr_t)prog->types,
		.func_info_rec_size = sizeof(prog->types[0]),
	} };
	err = get_info(BPF_PROG_GET_FD_BY_ID, id, &prog->info, sizeof(prog->info));
	if (!err)
		read_btf(prog);
	return err;
}

/* As the kernel has it: "bpf_prog_TAG_NAME", where a subprogram without a known name is "F". */
static void name_function(const struct program *prog, size_t index, char *name, size_t size)
{
	const char *own = mmap3_btf_function_name(prog->btf, prog->btf_size, prog->types[index].type_id);
	int len = snprintf(name, size, "bpf_prog_");

	for (size_t i = 0; i < BPF_TAG_SIZE; i++)
		len += snprintf(name + len, size - len, "%02x", prog->tags[index][i]);
	if (!own)
		own = prog->info.nr_jited_ksyms > 1 ? "F" : prog->info.name;
	if (*own)
		snprintf(name + len, size - len, "_%s", own);
}

static int describe_program(struct mmap3_session *s, const struct program *prog, __u64 time)
{
	int err = 0;

	for (size_t i = 0; i < min(prog->info.nr_jited_ksyms, (__u32)MAX_FUNCTIONS) && !err; i++) {
		char name[512];
		const struct mmap3_mmap function = {
			.addr = prog->addrs[i], .len = prog->lengths[i], .file.path = name,
		};

		name_function(prog, i, name, sizeof(name));
		if (function.addr && function.len)
			err = mmap3_writer_kernel_map(s->writer, PERF_RECORD_KSYMBOL, time, &function);
	}
	return err;
}

int mmap3_bpf_describe(struct mmap3_session *s)
{
	__u64 time = session_now();
	struct program prog;
	__u32 id = 0;
	int err = 0;

	while (s->follows_bpf && !err && !next_program(&id)) {
		if (!read_program(id, &prog))
			err = describe_program(s, &prog, time);
		free(prog.btf);
	}
	return mmap3_output_result(s, err);
}

/* Any task may load or unload a program, so only an event for each whole CPU sees them all. */
void mmap3_bpf_follow(struct mmap3_session *s)
{
	size_t first = s->nr_counters;
	__u32 id = 0;
	int err = session_samples_kernel(s) ? next_program(&id) : -EPERM;

	if (err && err != -ENOENT)
		return;
	err = 0;
	for (size_t i = 0; s->target != TARGET_SYSTEM && i < s->nr_rings && !err; i++) {
		err = mmap3_counter_open_for_ksymbols(s, &s->rings[i]);
		if (err == -ENODEV)
			err = 0;
	}
	if (err) {
		mmap3_counters_close(s, first, NULL, NULL);
		session_info(s, "BPF programs will have no names: %s", strerror(-err));
	}
	s->follows_bpf = !err;
}
