/* The wrappers of the clock and of sleeping. Times are in nanoseconds. */
#include "support/fake_clock.h"

#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum {
    SECOND = 1000000000,
    TICK = 20000, /* what reading the clock takes, so that a loop that only polls comes to an end */
};

static struct {
    MPI_Win window;
    _Atomic int64_t *elapsed; /* on each rank since the start; null while the clock is real */
    int rank;
    int size;
    int64_t started_at;
    int64_t lead; /* over the real clock, which is kept after the stop so that time never falls */
} fake;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __real_nanosleep(const struct timespec *pause, struct timespec *left);

static int64_t nanoseconds_of(const struct timespec *time)
{
    return (int64_t)time->tv_sec * SECOND + time->tv_nsec;
}

static struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static int64_t real_time(void)
{
    struct timespec now = {0};
    (void)__real_clock_gettime(CLOCK_MONOTONIC, &now);
    return nanoseconds_of(&now);
}

static int64_t advance(int64_t nanoseconds)
{
    return atomic_fetch_add(&fake.elapsed[fake.rank], nanoseconds) + nanoseconds;
}

static bool all_have_reached(int64_t elapsed)
{
    for (int rank = 0; rank < fake.size; rank++) {
        if (atomic_load(&fake.elapsed[rank]) < elapsed) {
            return false;
        }
    }
    return true;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC) {
        return __real_clock_gettime(clock, now);
    }
    *now = timespec_of(fake.elapsed != NULL ? fake.started_at + advance(TICK)
                                            : real_time() + fake.lead);
    return 0;
}

int __wrap_nanosleep(const struct timespec *pause, struct timespec *left)
{
    if (fake.elapsed == NULL) {
        return __real_nanosleep(pause, left);
    }

    /* The real deadline matters when another rank is inside MPI, where its time stands still. */
    const int64_t deadline = real_time() + nanoseconds_of(pause);
    const int64_t end = advance(nanoseconds_of(pause));
    while (!all_have_reached(end) && real_time() < deadline) {
        (void)sched_yield();
    }
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void fake_clock_start(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &fake.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &fake.size);

    /* The ranks' parts of a shared window lie one after another. */
    _Atomic int64_t *own;
    MPI_Win_allocate_shared(sizeof *own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &own,
                            &fake.window);
    atomic_store(own, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    fake.started_at = real_time() + fake.lead;
    fake.elapsed = own - fake.rank;
}

void fake_clock_stop(void)
{
    const int64_t elapsed = atomic_exchange(&fake.elapsed[fake.rank], INT64_MAX);
    fake.elapsed = NULL;
    fake.lead = fake.started_at + elapsed - real_time();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&fake.window);
}

void fake_clock_sleep(double seconds)
{
    const struct timespec pause = timespec_of((int64_t)(seconds * SECOND));
    (void)nanosleep(&pause, NULL);
}
