/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* As much of the protocol buffer encoding as pprof needs. */
#ifndef MMAP3_PROTOBUF_H
#define MMAP3_PROTOBUF_H

#include "cli/cli.h"

struct message {
	__u8 *bytes;
	size_t len, alloc;
};

void message_varint(struct message *m, __u64 value);
void message_number(struct message *m, unsigned int field, __u64 value);
void message_bytes(struct message *m, unsigned int field, const void *bytes, size_t len);
void message_nest(struct message *m, unsigned int field, struct message *inner);

#endif /* MMAP3_PROTOBUF_H */
