/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The subcommands that have one file each; report/report.h has the other one. argv[0] is
 * the subcommand's name, and the result is the exit status.
 */
#ifndef MMAP3_CMD_COMMANDS_H
#define MMAP3_CMD_COMMANDS_H

int cmd_record(int argc, char **argv);
int cmd_dump(int argc, char **argv);
int cmd_maps(int argc, char **argv);
int cmd_convert(int argc, char **argv);
int cmd_archive(int argc, char **argv);
int cmd_check(int argc, char **argv);

#endif /* MMAP3_CMD_COMMANDS_H */
