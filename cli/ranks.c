#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include "ranks.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "mpi/module.h"

#define WAY_OUT "or set HANDFUL_MPI=off to run each process by itself"

static const mpi_module *module;

static bool is_launched(void)
{
    const char *choice = getenv("HANDFUL_MPI");
    if (choice && (strcmp(choice, "off") == 0 || strcmp(choice, "0") == 0))
        return false;
    /* Open MPI's launcher; MPICH's, and Slurm's with PMI-2; any with PMIx, which gives no size. */
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    size = size ? size : getenv("PMI_SIZE");
    if (!size && getenv("PMIX_RANK"))
        size = getenv("SLURM_STEP_NUM_TASKS");
    return size ? strtol(size, NULL, 10) > 1 : getenv("PMIX_RANK") != NULL;
}

static handful_status refuse(handful_error *err, const char *problem, const char *detail)
{
    snprintf(err->message, sizeof err->message, "%s%.200s, " WAY_OUT, problem, detail);
    return HANDFUL_ERR_UNSUPPORTED;
}

/* It lies beside the library. MPI's own plug-ins need its symbols to be global. */
static handful_status load_module(handful_error *err)
{
    Dl_info library = {0};
    const char *slash =
        dladdr(handful_version(), &library) ? strrchr(library.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s" MPI_MODULE_FILE,
             slash ? (int)(slash + 1 - library.dli_fname) : 0, slash ? library.dli_fname : "");
    void *handle = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    module = handle ? dlsym(handle, MPI_MODULE_SYMBOL) : NULL;
    if (module)
        return HANDFUL_OK;
    char detail[256];
    snprintf(detail, sizeof detail, "%.150s): build Handful with MPI", dlerror());
    return refuse(err, "several ranks need the MPI module (", detail);
}

/* Separate jobs that one launcher starts must not be taken for one. */
static bool all_agree(const handful_ranks *ranks, char *const *words)
{
    uint64_t own = 0;
    for (; *words; words++)
        for (size_t i = 0; i <= strlen(*words); i++)
            own = own * 1000003 + (unsigned char)(*words)[i] + 1;
    bool agree = true;
    if (ranks->rank > 0)
        ranks->send(0, &own, sizeof own);
    for (int rank = 1; ranks->rank == 0 && rank < ranks->count; rank++) {
        uint64_t other = 0;
        ranks->receive(rank, &other, sizeof other);
        agree &= other == own;
    }
    ranks->broadcast(&agree, sizeof agree);
    return agree;
}

handful_status ranks_start(char *const *words, handful_ranks **ranks, handful_error *err)
{
    if (!is_launched())
        return HANDFUL_OK;
    const handful_status status = load_module(err);
    if (status != HANDFUL_OK)
        return status;
    handful_ranks *started = module->start();
    const bool alone = started->count == 1, agree = all_agree(started, words);
    if (!alone && agree) {
        *ranks = started;
        return HANDFUL_OK;
    }
    module->finish();
    if (!agree)
        return refuse(err, "the ranks have different commands: give them all the same", "");
    /* With another MPI's launcher, each process believes that it is the only one. */
    const char *place = getenv("PMIX_RANK");
    return place && strcmp(place, "0") == 0 && !getenv("OMPI_COMM_WORLD_SIZE")
               ? HANDFUL_OK
               : refuse(err,
                        "the ranks cannot find each other: use the launcher of the MPI that "
                        "Handful was built with",
                        "");
}

handful_status ranks_check(const handful_ranks *ranks, const cli_command *command,
                           handful_error *err)
{
    return !ranks || command->bit & (EMBED | SELECT | AUDIT | COMPARE)
               ? HANDFUL_OK
               : usage_error(err,
                             "only embed, select, audit and compare share their work among "
                             "ranks: run %s as one process",
                             command->name);
}

int ranks_finish(handful_ranks *ranks, int exit_status)
{
    if (!ranks)
        return exit_status;
    if (ranks->rank == 0 ? handful_dismiss(ranks) : exit_status == 0)
        module->finish();
    else
        module->abort(exit_status);
    return exit_status;
}
