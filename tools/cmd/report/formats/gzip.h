/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A stream that compresses what is written to it. */
#ifndef MMAP3_CMD_REPORT_FORMATS_GZIP_H
#define MMAP3_CMD_REPORT_FORMATS_GZIP_H

#include <stdio.h>

/* fclose() of the result finishes the data, and leaves @out open. Write errors show in @out alone. */
FILE *gzip_open(FILE *out);

#endif /* MMAP3_CMD_REPORT_FORMATS_GZIP_H */
