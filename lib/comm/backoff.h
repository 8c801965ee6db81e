/* The clock, and how a rank that polls leaves the core to others. */
#ifndef COMM_BACKOFF_H
#define COMM_BACKOFF_H

#include <mpi.h>
#include <stdbool.h>

/* A pause is at most the time already waited divided by this, so a short wait ends promptly. */
enum pace {
    PACE_RELAXED = 8,
    PACE_EAGER = 256, /* for a collective, each of whose rounds may meet a sleeping rank */
};

/* Returns the seconds since some moment in the past. */
double backoff_clock(void);

/* Pauses between two polls. At first it returns at once, later it yields, and then it sleeps. */
void backoff_pause(double seconds_waited, enum pace pace);

/* Waits in a barrier for at most `limit` seconds, and returns whether all ranks arrived. */
bool backoff_barrier(MPI_Comm comm, double limit);

#endif
