/* How records of files reach one context: each rank gets a block of a variable's cells. Servers
 * read them, ahead of time, if there are any. Otherwise each rank reads its own.
 *
 * Unless it says otherwise, a call is made by all the context's ranks in the same order. */
#ifndef SERVER_CLIENT_READ_CLIENT_H
#define SERVER_CLIENT_READ_CLIENT_H

#include "server/client/write_client.h"
#include "server/protocol/read.h"

struct read_client;

/* The dataset cache is borrowed, and its arena is older than the client's. */
ekman_status read_client_create(struct cluster *cluster, struct dataset_cache *datasets,
                                struct arena *owner, struct read_client **client);

/* Collective. Adds a variable, fills in its `cells` and `blocks`, and numbers it. This rank's block
 * is its cells of the distribution, in their order. */
ekman_status read_client_add(struct read_client *client, struct read_variable variable,
                             const ekman_distribution *distribution, int *number);

/* Collective. Starts reading, after the last variable has been added. */
ekman_status read_client_start(struct read_client *client);

struct record_name {
    const char *path;
    int64_t record;
};

/* Names the record that will probably be read next. It never waits. A failure stays in the
 * runtime's fault, for the next agreement to share. */
void read_client_hint(struct read_client *client, int variable, struct record_name name);

/* Collective. Gives this rank's block at all levels. */
ekman_status read_client_read(struct read_client *client, int variable, struct record_name name,
                              bool is_last, double *values);

/* Local. Adds the wait for all but each variable's first record to the closing report. */
void read_client_report(const struct read_client *client, struct write_client *write_client);

/* Local. Closes the files, and lets the servers go. Destroying the client does that too. */
void read_client_finish(struct read_client *client);

#endif
