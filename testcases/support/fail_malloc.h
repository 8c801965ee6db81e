/* Makes the library's allocations fail, one in each run of a job. The linker sends them, but not
 * those of MPI or NetCDF, through the wrappers in fail_malloc.c. */
#ifndef SUPPORT_FAIL_MALLOC_H
#define SUPPORT_FAIL_MALLOC_H

#include "support/harness.h"

/* How many allocations there have been. */
long fail_malloc_count(void);

/* The rank whose allocations should fail: the root, or in the harness's second suite the last. */
int fail_malloc_rank(void);

struct fail_malloc_spec {
    int rank; /* on which allocations fail */

    /* Allocations are distinguished by the calls that lead to them, and every `stride`th kind
     * fails. With 0, each allocation fails. EKMAN_TEST_STRIDE in the environment takes its place.
     */
    int stride;

    /* Collective. The job releases all that it makes, and must not use NEW. */
    ekman_status (*run)(void *subject, char message[FAULT_MESSAGE_SIZE]);

    /* Local. Looks at what a run left behind; may be null. */
    void (*check)(void *subject, bool succeeded);
    void *subject;

    bool continues; /* skips the kinds that the previous sweep met */
};

/* Collective. Runs the job until no allocation is left to fail. No rank may wait for as long as
 * EKMAN_TIME_LIMIT or keep a file open, and the lack of memory must be reported if anything fails.
 */
void fail_malloc_sweep(struct fail_malloc_spec spec);

#endif
