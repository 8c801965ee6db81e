/* Pausing between polls, for longer as the wait goes on. */
#include "comm/backoff.h"

#include <sched.h>
#include <time.h>

#include "base/numbers.h"

/* All are in seconds. */
static const double SPIN = 20e-6;           /* a few messages' latency */
static const double SHORTEST_SLEEP = 50e-6; /* the timer's own slack */
static const double LONG_SLEEP = 2e-3;      /* waking so often takes about 2% of a core */
static const double LONGEST_SLEEP = 10e-3;  /* once the wait is so long that this adds little */

double backoff_clock(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void backoff_pause(double seconds_waited, enum pace pace)
{
    const double max = CLAMP(seconds_waited / PACE_EAGER, LONG_SLEEP, LONGEST_SLEEP);
    const double pause = MIN(seconds_waited / (double)pace, max);
    if (pause >= SHORTEST_SLEEP) {
        (void)nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * pause)}, NULL);
    } else if (seconds_waited > SPIN) {
        (void)sched_yield();
    }
}

bool backoff_barrier(MPI_Comm comm, double limit)
{
    MPI_Request request;
    int met = 0;
    const double start = backoff_clock();
    int result = MPI_Ibarrier(comm, &request);
    for (double waited = 0; result == MPI_SUCCESS && !met && waited <= limit;) {
        backoff_pause(waited, PACE_RELAXED);
        waited = backoff_clock() - start;
        result = MPI_Test(&request, &met, MPI_STATUS_IGNORE);
    }
    return met;
}
