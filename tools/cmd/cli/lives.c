// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "lives.h"

struct mmap3_lives *lives_new(struct mmap3_reader *reader)
{
	struct mmap3_lives *lives;

	mmap3_lives_new(reader, &lives);
	return must(lives);
}

__u32 lives_follow(struct mmap3_lives *lives, const struct mmap3_record *record)
{
	bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	int number = mmap3_lives_add(lives, record);

	if (number < 0)
		must(NULL);
	if (record->type != PERF_RECORD_SAMPLE)
		return LIFE_UNMAPPED;
	number = mmap3_lives_find(lives, record->pid, record->sample.addr ?: record->sample.ip);
	if (number < 0)
		must(NULL);
	if (!number && (record->sample.addr ? record->sample.addr >> 63 : in_kernel))
		return LIFE_KERNEL;
	return number;
}

const char *life_name(const struct mmap3_life *life)
{
	return strcmp(life->name, "//anon") ? life->name : "[anon]";
}

const char *life_origin(const struct mmap3_life *life)
{
	static const char * const names[] = { "kernel", "mmap", "mprotect", "mremap", "fork", "snapshot" };

	if (life->origin >= ARRAY_SIZE(names) || (life->no_origin && life->origin == PERF_MMAP_ORIGIN_OTHER))
		return "unknown";
	return names[life->origin];
}

const char *life_end(const struct mmap3_life *life)
{
	return life->no_munmap ? "unknown" : mmap3_life_end_name(life->end);
}

bool life_end_is_certain(const struct mmap3_life *life)
{
	return !life->no_munmap && life->end != MMAP3_LIFE_UNSEEN;
}

bool life_is_older(const struct mmap3_life *life)
{
	return life->origin == PERF_MMAP_ORIGIN_SNAPSHOT || life->origin == PERF_MMAP_ORIGIN_MPROTECT;
}

bool life_was_left(const struct mmap3_life *life)
{
	return life_end_is_certain(life) && life->left;
}

static void put_number_or_null(FILE *out, const char *name, bool known, __u64 value)
{
	if (known)
		fprintf(out, ",\"%s\":%llu", name, value);
	else
		fprintf(out, ",\"%s\":null", name);
}

void put_life_json(FILE *out, const struct mmap3_life *life)
{
	bool certain = life_end_is_certain(life);
	bool has_origin = strcmp(life_origin(life), "unknown");
	char hex[BUILD_ID_HEX_SIZE];

	fprintf(out, "\"id\":%u,\"pid\":%d,\"comm\":", life->number, (int)life->pid);
	put_json(out, life->comm);
	fprintf(out, ",\"addr\":%llu,\"size\":%llu,\"pgoff\":%llu,\"prot\":%u,\"flags\":%u,\"origin\":", life->addr,
		life->size, life->pgoff, life->prot, life->flags);
	put_json(out, has_origin ? origin_name(life->origin) : NULL);
	fprintf(out, ",\"born\":%llu", life->born);
	put_number_or_null(out, "ended", life->end, life->ended);
	fprintf(out, ",\"end\":\"%s\",\"never_unmapped\":%s", life_end(life),
		!certain ? "null" : life_was_left(life) ? "true" : "false");
	put_number_or_null(out, "left", certain, life->left);
	put_number_or_null(out, "reserved", certain, life->reserved);
	fprintf(out, ",\"doubtful\":%s,\"build_id\":\"%s\",\"filename\":", life->doubtful ? "true" : "false",
		build_id_hex(life->file, hex));
	put_json(out, life->name);
}

size_t lives_notes(struct mmap3_lives *lives, const struct mmap3_reader *reader, const char *notes[MAX_LIFE_NOTES])
{
	bool has_data = false, no_origin = false, no_munmap = false;
	const struct mmap3_event *event;
	const struct mmap3_life *life;
	size_t nr = 0;

	for (unsigned int i = 0; (event = mmap3_reader_event(reader, i)); i++)
		has_data |= event->attr->mmap_data;
	for (__u32 number = 1; (life = mmap3_lives_get(lives, number)); number++) {
		no_origin |= life->no_origin;
		no_munmap |= life->no_munmap;
	}
	if (!has_data)
		notes[nr++] = "only executable mappings were recorded: 'record -d' has the others too";
	if (no_munmap)
		notes[nr++] =
			"unmapping was not recorded, which takes the patched kernel: so it is unknown when a mapping ended, and which were never unmapped";
	if (no_origin)
		notes[nr++] =
			"without MMAP3 records, mprotect() looks like a new mapping, neighbours are merged and mremap() is unseen: so a mapping may be split, too large, or have another's samples";
	return nr;
}

char *address_note(__u64 without, __u64 all)
{
	return format_string("%llu of %llu samples have no data address, and count where their code lies%s", without,
			     all, without == all ? ": for those, record with -d -e page-faults" : "");
}

const char *size_text(__u64 bytes, char buf[SIZE_TEXT])
{
	static const char units[] = "BKMGTPE";
	double size = bytes;
	int unit = 0;

	for (; size >= 1024; size /= 1024)
		unit++;
	snprintf(buf, SIZE_TEXT, "%.*f%c", size < 100 && size != (int)size, size, units[unit]);
	return buf;
}
