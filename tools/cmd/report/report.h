/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* mmap3 report and mmap3 script. argv[0] is the name, and the result is the exit status. */
#ifndef MMAP3_CMD_REPORT_REPORT_H
#define MMAP3_CMD_REPORT_REPORT_H

int cmd_report(int argc, char **argv);
int cmd_script(int argc, char **argv);

#endif /* MMAP3_CMD_REPORT_REPORT_H */
