/* ekman server */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <ekman/ekman.h>

#include "command.h"

#define EXAMPLE "mpirun -n 64 ./model : -n 4 ekman server"

const struct command SERVER_COMMAND = {
    .name = "server",
    .purpose = "write a model's files while it computes",
    .help = "usage: " EXAMPLE "\n"
            "\n"
            "Gathers, compresses and writes the output of all the models that it is launched\n"
            "with, and ends when they have finished. It takes no arguments and reads no XML.\n"
            "The exit status is 1 if a file could not be written or a model ended early.\n"
            "\n"
            "Environment:\n"
            "  EKMAN_MEMORY        the buffers of each rank (default: 320MB)\n"
            "  EKMAN_TIME_LIMIT    seconds that a rank waits for another (default: 1800)\n",
};

static ekman_world *world;
static volatile sig_atomic_t caught;

static void interrupt(int number)
{
    caught = number;
    (void)ekman_world_interrupt(world);
}

/* A launcher or a batch system sends SIGTERM before SIGKILL, which leaves time to close the files.
 * The signal then has its usual effect. */
static ekman_status serve_until_terminated(void)
{
    const struct sigaction once = {.sa_handler = interrupt,
                                   .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    struct sigaction before;
    (void)sigaction(SIGTERM, &once, &before);
    const ekman_status status = ekman_world_serve(world);
    (void)sigaction(SIGTERM, &before, NULL);
    if (caught != 0) {
        (void)raise(caught);
    }
    return status;
}

static int serve(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const ekman_status created = ekman_world_create(MPI_COMM_WORLD, NULL, NULL, &world, NULL);
    const ekman_status status = created == EKMAN_OK ? serve_until_terminated() : created;

    /* All ranks of the job get the same failure to create the world, so only one reports it. */
    const bool is_stuck = status == EKMAN_ERROR_TIMEOUT || status == EKMAN_ERROR_MPI;
    if (status != EKMAN_OK && (created == EKMAN_OK || rank == 0 || is_stuck)) {
        (void)fprintf(stderr, "ekman server: %s\n", ekman_world_message(world));
    }
    if (is_stuck) {
        ekman_abort(world, EXIT_FAILURE);
    }
    ekman_world_destroy(&world);
    return status == EKMAN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

int server_run(bool launched, const char *argument)
{
    if (argument != NULL) {
        (void)fprintf(
            stderr,
            "ekman: the server takes no arguments, such as '%s'; see `ekman server --help`\n",
            argument);
    } else if (!launched) {
        (void)fputs("ekman: a server needs a model; launch them together, as in `" EXAMPLE "`\n",
                    stderr);
    }
    if (!launched) {
        return EXIT_USAGE;
    }

    /* A file past the size limit is then a failed write, with a message. */
    (void)signal(SIGXFSZ, SIG_IGN);
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);

    /* Under MPICH, the models would wait for ever for a program that left before starting MPI. */
    if (argument != NULL) {
        ekman_abort(NULL, EXIT_USAGE);
    }
    const int status = serve();
    MPI_Finalize();
    return status;
}
