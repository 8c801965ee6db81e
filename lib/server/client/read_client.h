/* How records of files reach one context: each rank gets a block of a variable's cells. Servers
 * read them, ahead of time, if there are any; else each rank reads its own.
 *
 * Unless it says otherwise, a call is made by all the context's ranks in the same order. */
#ifndef SERVER_CLIENT_READ_CLIENT_H
#define SERVER_CLIENT_READ_CLIENT_H

#include "server/client/write_client.h"
#include "server/protocol/read.h"

struct inlet;

/* The shelf is borrowed, and its arena is older than the inlet's. */
ekman_status inlet_create(struct site *site, struct shelf *shelf, struct arena *owner,
                          struct inlet **inlet);

/* Collective. Adds a track, without its blocks, and gives its number. This rank gets `block`. */
ekman_status inlet_add(struct inlet *inlet, struct track track, struct run block, int *number);

/* Collective, after the last of those. */
ekman_status inlet_start(struct inlet *inlet);

struct record_name {
    const char *path;
    int64_t record;
};

/* Says which record will be read next, as far as anyone knows. It never waits. */
ekman_status inlet_hint(struct inlet *inlet, int track, struct record_name name);

/* Collective. Gives this rank's block at all levels. */
ekman_status inlet_read(struct inlet *inlet, int track, struct record_name name, bool is_last,
                        double *values);

/* Local. Adds the wait for all but each track's first record to the closing report. */
void inlet_report(const struct inlet *inlet, struct outlet *outlet);

/* Local. Closes the files, and lets the servers go. Destroying the inlet does that too. */
void inlet_finish(struct inlet *inlet);

#endif
