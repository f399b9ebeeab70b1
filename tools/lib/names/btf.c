// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Types are numbered from 1 in order, and each has a size that depends on its kind. */
#include <linux/btf.h>

#include "btf.h"

/* Old headers lack these. */
enum { KIND_FLOAT = 16, KIND_DECL_TAG, KIND_TYPE_TAG, KIND_ENUM64 };

/* How many bytes follow a struct btf_type, or -1 for an unknown kind */
static __s64 size_of_details(const struct btf_type *type)
{
	__s64 members = BTF_INFO_VLEN(type->info);

	switch (type->info >> 24 & 0x1f) {
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case KIND_DECL_TAG:
		return 4;
	case BTF_KIND_ARRAY:
		return 12;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_DATASEC:
	case KIND_ENUM64:
		return 12 * members;
	case BTF_KIND_ENUM:
	case BTF_KIND_FUNC_PROTO:
		return 8 * members;
	case BTF_KIND_PTR:
	case BTF_KIND_FWD ... BTF_KIND_FUNC:
	case KIND_FLOAT:
	case KIND_TYPE_TAG:
		return 0;
	default:
		return -1;
	}
}

const char *mmap3_btf_function_name(const void *btf, size_t size, __u32 id)
{
	const char *bytes = btf;
	struct btf_header header;
	struct btf_type type;
	__u64 at, name;

	if (size < sizeof(header) || !id)
		return NULL;
	memcpy(&header, btf, sizeof(header));
	for (at = (__u64)header.hdr_len + header.type_off; id--;) {
		if (at + sizeof(type) > size)
			return NULL;
		memcpy(&type, bytes + at, sizeof(type));
		if (size_of_details(&type) < 0)
			return NULL;
		at += sizeof(type) + size_of_details(&type);
	}
	name = (__u64)header.hdr_len + header.str_off + type.name_off;
	if ((type.info >> 24 & 0x1f) != BTF_KIND_FUNC || name >= size ||
	    !memchr(bytes + name, 0, size - name))
		return NULL;
	return bytes + name;
}
