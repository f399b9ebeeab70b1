// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "labels.h"

bool object_is_kernel(const struct object *object)
{
	return object->file && (object->file->flags & MMAP3_FILE_KERNEL);
}

const char *object_path(const struct object *object)
{
	static const char kernel[] = "[kernel.kallsyms]";

	if (!object->file)
		return "[unknown]";
	if (object_is_kernel(object) && starts_with(object->file->path, kernel))
		return kernel;
	return strcmp(object->file->path, "//anon") ? object->file->path : "[anon]";
}

const char *object_name(const struct object *object)
{
	const char *path = object_path(object), *slash = strrchr(path, '/');

	return path[0] == '/' && slash[1] ? slash + 1 : path;
}

char *stack_comm(const struct stack *stack)
{
	return escaped(stack->comm && *stack->comm ? stack->comm : "[unnamed]");
}

char *profile_summary(const struct profile *p)
{
	const struct event_totals *total = &p->total;
	char *event, *unverified, *filtered, *summary;

	event = escaped(total->event ? total->event->name : "");
	filtered = p->filtered ? format_string("; %llu more filtered out", p->filtered) : NULL;
	unverified = p->unverified ? format_string(", %llu unverified", p->unverified) : NULL;
	summary = format_string("%llu samples%s%s: %llu doubtful, %llu unresolved%s; %llu lost%s%s",
				total->counts.samples, total->event ? " of " : "", event,
				total->doubtful, total->unresolved, unverified ?: "", p->lost,
				filtered ?: "", p->damaged ? "; the recording is damaged" : "");
	free(unverified);
	free(filtered);
	free(event);
	return summary;
}

char *unresolved_line(const struct profile *p, const struct unresolved *unresolved)
{
	char *path = escaped(object_path(&p->objects.items[unresolved->object]));
	char *line = format_string("%llu in %s: %s", unresolved->samples, path,
				   mmap3_symbol_reason(unresolved->status));

	free(path);
	return line;
}
