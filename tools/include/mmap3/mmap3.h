/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef MMAP3_MMAP3_H
#define MMAP3_MMAP3_H

#include <mmap3/archive.h>
#include <mmap3/convert.h>
#include <mmap3/frames.h>
#include <mmap3/lives.h>
#include <mmap3/reader.h>
#include <mmap3/session.h>
#include <mmap3/symbols.h>

#endif /* MMAP3_MMAP3_H */
