/* The program as one of several ranks. Without a launcher, none of this does anything. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "options.h"

/* `ranks` stays NULL unless a launcher such as mpirun started two or more. */
handful_status ranks_start(char *const *words, handful_ranks **ranks, handful_error *err);

/* Fails for a command that has no work to share. */
handful_status ranks_check(const handful_ranks *ranks, const cli_command *command,
                           handful_error *err);

/* Gives back the exit status, unless a failure must end every rank at once. */
int ranks_finish(handful_ranks *ranks, int exit_status);

#endif
