/* MPI's default for any failure is to end the whole job, so no call is checked here. */
#include "module.h"

#include <mpi.h>
#include <time.h>
#include <unistd.h>

#define MOST_AT_ONCE ((size_t)1 << 30) /* MPI counts in an int */
#define SPIN_SECONDS 1e-3
#define LONGEST_WAIT_SECONDS 0.1

/* MPI's own waiting spins, which would take a core from the rank that has work. */
static void rest(double since)
{
    if (MPI_Wtime() - since > SPIN_SECONDS)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static void rest_until_done(MPI_Request request)
{
    const double since = MPI_Wtime();
    for (int done = 0; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE), !done;)
        rest(since);
}

static int piece(size_t at, size_t size)
{
    return (int)(size - at < MOST_AT_ONCE ? size - at : MOST_AT_ONCE);
}

static void broadcast(void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += MOST_AT_ONCE) {
        MPI_Request request;
        MPI_Ibcast((char *)bytes + at, piece(at, size), MPI_BYTE, 0, MPI_COMM_WORLD, &request);
        rest_until_done(request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void send_to(int to, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += MOST_AT_ONCE) {
        MPI_Request request;
        MPI_Isend((const char *)bytes + at, piece(at, size), MPI_BYTE, to, 0, MPI_COMM_WORLD,
                  &request);
        rest_until_done(request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void receive_from(int from, void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += MOST_AT_ONCE) {
        MPI_Request request;
        MPI_Irecv((char *)bytes + at, piece(at, size), MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
        rest_until_done(request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static int sender(bool wait)
{
    for (const double since = MPI_Wtime();; rest(since)) {
        int found = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
        if (found || !wait || MPI_Wtime() - since > LONGEST_WAIT_SECONDS)
            return found ? status.MPI_SOURCE : 0;
    }
}

static handful_ranks *start(void)
{
    static handful_ranks ranks = {
        .broadcast = broadcast, .send = send_to, .receive = receive_from, .sender = sender};
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.count);
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &ranks.on_this_machine);
    MPI_Comm_free(&machine);
    return &ranks;
}

static void finish(void)
{
    MPI_Finalize();
}

static void abort_all(int exit_status)
{
    /* On an abort the launcher drops output that it has not passed on yet, such as the reason. */
    sleep(1);
    MPI_Abort(MPI_COMM_WORLD, exit_status);
}

HANDFUL_API const mpi_module handful_mpi_module = {start, finish, abort_all};
