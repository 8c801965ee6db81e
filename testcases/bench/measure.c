/* Medians, and the times of peers. */
#include "measure.h"

#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ekman/ekman.h>

void measure_fail(const char *message)
{
    (void)fprintf(stderr, "%s\n", message);
    ekman_abort(NULL, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

double *measure_allocate(size_t count)
{
    double *values = calloc(count, sizeof *values);
    measure_require(values != NULL, "out of memory");
    return values;
}

void measure_write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    measure_require(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0,
                    "cannot write in this folder");
}

static int by_size(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) -
           (*(const double *)first < *(const double *)second);
}

double measure_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_size);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double measure_program(char *const *words)
{
    pid_t child;
    int status;
    const double start = MPI_Wtime();
    return posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0 &&
                   waitpid(child, &status, 0) == child && status == 0
               ? MPI_Wtime() - start
               : (double)NAN;
}
