// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "protobuf.h"

#define WIRE_VARINT	0
#define WIRE_BYTES	2
#define MAX_VARINT	10

void message_varint(struct message *m, __u64 value)
{
	must_grow(&m->bytes, &m->alloc, m->len + MAX_VARINT, 1);
	for (; value > 0x7f; value >>= 7)
		m->bytes[m->len++] = value | 0x80;
	m->bytes[m->len++] = value;
}

void message_number(struct message *m, unsigned int field, __u64 value)
{
	message_varint(m, field << 3 | WIRE_VARINT);
	message_varint(m, value);
}

void message_bytes(struct message *m, unsigned int field, const void *bytes, size_t len)
{
	message_varint(m, field << 3 | WIRE_BYTES);
	message_varint(m, len);
	must_grow(&m->bytes, &m->alloc, m->len + len, 1);
	if (len)
		memcpy(m->bytes + m->len, bytes, len);
	m->len += len;
}

/* Empties @inner, for the next use. */
void message_nest(struct message *m, unsigned int field, struct message *inner)
{
	message_bytes(m, field, inner->bytes, inner->len);
	inner->len = 0;
}
