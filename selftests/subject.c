// SPDX-License-Identifier: GPL-2.0
/* A program to execute. Given an argument, it stops once it is loaded. */
#include <signal.h>

int main(int argc, char **argv)
{
	return argc > 1 ? raise(SIGSTOP) : 0;
}
