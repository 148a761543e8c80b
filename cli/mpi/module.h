/* All that the program knows of MPI: one table, in a module that it loads only under a launcher. */
#ifndef CLI_MPI_MODULE_H
#define CLI_MPI_MODULE_H

#include "handful/ranks.h"

#define MPI_MODULE_FILE "libhandful_mpi.so"
#define MPI_MODULE_SYMBOL "handful_mpi_module"

typedef struct {
    handful_ranks *(*start)(void);
    void (*finish)(void);
    void (*abort)(int exit_status); /* ends every rank */
} mpi_module;

#endif
