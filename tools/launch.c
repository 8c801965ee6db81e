/* Reads the launcher's environment, starts MPI once in a launch, and compares the ranks' arguments.
 */
#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <mpi.h>

#include "command.h"

/* An argument. Only the start of a longer one is compared here; the job compares whole values. */
struct argument {
    char word[PATH_MAX];
    bool is_given;
    char file[PATH_MAX]; /* what it leads to as a relative path, or "" */
};

static const char *first_set(const char *const *names)
{
    while (*names != NULL && getenv(*names) == NULL) {
        names++;
    }
    return *names != NULL ? getenv(*names) : NULL;
}

bool launch_is_present(void)
{
    return first_set((const char *const[]){"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK",
                                           "PMI_ID", NULL}) != NULL;
}

/* Slurm's count comes last, because mpirun may have been called within one of its steps. */
bool launch_has_other_ranks(void)
{
    const bool is_pmix = getenv("PMIX_RANK") != NULL;
    const char *size = first_set((const char *const[]){
        "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", is_pmix ? "SLURM_STEP_NUM_TASKS" : NULL, NULL});
    return launch_is_present() && (size == NULL || strcmp(size, "1") != 0);
}

/* Open MPI aborts in a rank's second MPI_Init, and cannot be asked whether there was a first. So
 * the first leaves a file in the launch's own temporary folder, which the launcher removes. */
static bool has_started_before(const char *rank)
{
    const char *folder = getenv("PMIX_SERVER_TMPDIR");
    const char *job = getenv("PMIX_NAMESPACE");
    char path[PATH_MAX];
    if (folder == NULL || job == NULL ||
        snprintf(path, sizeof path, "%s/ekman.%s.%s", folder, job, rank) >= (int)sizeof path) {
        return false;
    }
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) {
        return errno == EEXIST;
    }
    (void)close(file);
    return false;
}

int launch_start(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (rank == NULL || !has_started_before(rank)) {
        int provided = 0;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        return EXIT_SUCCESS;
    }

    /* Every rank says so, since the launcher kills the others as soon as one has failed. */
    (void)fputs(
        "ekman: this is the second call in a script that was launched on several ranks, and "
        "MPI starts only once in a launch; run the script alone, with mpirun before each "
        "call\n",
        stderr);
    return EXIT_USAGE;
}

/* `word` is null past this rank's last argument. */
static void describe(const char *word, struct argument *argument)
{
    *argument = (struct argument){.is_given = word != NULL};
    if (word == NULL) {
        return;
    }
    (void)snprintf(argument->word, sizeof argument->word, "%s", word);
    if (word[0] == '/' || realpath(word, argument->file) == NULL) {
        argument->file[0] = '\0';
    }
}

static bool differ(const struct argument *a, const struct argument *b)
{
    return a->is_given != b->is_given || strcmp(a->word, b->word) != 0 ||
           (a->file[0] != '\0' && b->file[0] != '\0' && strcmp(a->file, b->file) != 0);
}

static void report(int rank, const struct argument *own, const struct argument *first)
{
    const bool same_word = own->is_given && strcmp(own->word, first->word) == 0 && first->is_given;
    const char *const texts[] = {same_word ? own->file : own->word,
                                 same_word ? first->file : first->word};
    (void)fprintf(stderr,
                  "ekman: the ranks were given different %s: rank %d has %s%s%s where rank 0 has "
                  "%s%s%s; all ranks of a launch share one job, so launch each job by itself\n",
                  same_word ? "files" : "arguments", rank, own->is_given ? "'" : "nothing",
                  texts[0], own->is_given ? "'" : "", first->is_given ? "'" : "nothing", texts[1],
                  first->is_given ? "'" : "");
}

int launch_compare_arguments(int count, char *const *words)
{
    int rank = 0;
    int most = count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    for (int at = 1; at < most; at++) {
        struct argument own;
        describe(at < count ? words[at] : NULL, &own);
        struct argument first = own;
        MPI_Bcast(&first, (int)sizeof first, MPI_BYTE, 0, MPI_COMM_WORLD);

        int lowest = differ(&own, &first) ? rank : INT_MAX;
        MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (lowest == rank) {
            report(rank, &own, &first);
        }
        if (lowest != INT_MAX) {
            return EXIT_USAGE;
        }
    }
    return EXIT_SUCCESS;
}
