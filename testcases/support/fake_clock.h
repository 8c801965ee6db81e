/* A clock that the ranks of a test share, so that waiting for a time limit takes no real time.
 *
 * The linker sends the calls of clock_gettime and nanosleep in the library and the tests, but not
 * those in MPI, through fake_clock.c. Between the two calls below, a rank's time passes only as it
 * reads the clock or sleeps. A sleep ends as soon as every other rank has reached its end too, and
 * never lasts longer than a real one. */
#ifndef SUPPORT_FAKE_CLOCK_H
#define SUPPORT_FAKE_CLOCK_H

/* Collective over all ranks. */
void fake_clock_start(void);

/* A barrier over all ranks. A rank that waits here does not hold back the time of the others. */
void fake_clock_stop(void);

/* Local. The sleep is a real one unless the fake clock runs. */
void fake_clock_sleep(double seconds);

#endif
