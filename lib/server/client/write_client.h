/* How one context's records reach their files: through servers if there are any, and otherwise
 * through some of the context's own ranks. Both run the same writer.
 *
 * Unless it says otherwise, a call is made by all the context's ranks in the same order, after they
 * have agreed that none has failed. It waits only for buffer space. A failure at the writer comes
 * back from write_client_sync or write_client_finish, once, and names the file. Nothing more is
 * written to that file, and the others go on. */
#ifndef SERVER_CLIENT_WRITE_CLIENT_H
#define SERVER_CLIENT_WRITE_CLIENT_H

#include "cluster/cluster.h"
#include "io/write/schema_check.h"
#include "plan/array_view.h"

struct write_client;

/* A series is the files that have one schema: one, or one for each split period. */
struct write_client_series {
    const struct schema *schema; /* borrowed: it outlasts the client */
    double volume;               /* bytes for each model day, by which writers are chosen */
    bool appends;                /* its files will be opened to append, and so have one writer */
};

/* Collective. Chooses writers, and plans the gathers. `name` is the context's. */
ekman_status write_client_create(struct cluster *cluster, ekman_runtime *runtime,
                                 struct arena *owner, const char *name,
                                 const struct write_client_series *series, int series_count,
                                 struct write_client **client);

/* Begins a file of a series, and gives it a number. Several of one series may be open. With
 * `append`, a file that exists is continued if it fits the schema, and is an error if not. Records
 * then count from the first that is not earlier than the first one written now.
 *
 * `global_attributes`, which may be null, are global attributes of this file alone. The first
 * rank's are written if the file is created, except those that the schema has too. */
ekman_status write_client_open(struct write_client *client, int series, const char *path,
                               bool append, const attribute_list *global_attributes, int *file);

/* The values of a record's SCHEMA_TIME variables, in their order. It comes before the record's
 * distributed variables, and records come in order from 0. */
ekman_status write_client_write_times(struct write_client *client, int file, int64_t record,
                                      const double *times);

/* Local. Packs the next write of a variable now, if the budget can hold it, so that the values
 * need not be kept. It may wait for servers to take the records of earlier steps. */
ekman_status write_client_prepare(struct write_client *client, int series, int variable,
                                  const struct array_view *values, bool *prepared);

/* Writes a distributed variable; `record` is ignored if it has none. `values` is null on a rank
 * that has prepared them. */
ekman_status write_client_write(struct write_client *client, int file, int variable, int64_t record,
                                const struct array_view *values);

/* Once the writer has synced a file, what it holds survives the end of the job. */
ekman_status write_client_sync_file(struct write_client *client, int file);
ekman_status write_client_close(struct write_client *client, int file);

/* Local. Returns `status`. If that shows that this rank ran out of memory among the calls above, it
 * notifies the writers not to wait for it, and they close their files. */
ekman_status write_client_cancel(struct write_client *client, ekman_status status);

/* Collective. Ends a step, and shares a failure of the writers. Without servers, all commands have
 * been carried out when it returns. With servers, it waits for that only if `wait` is set. */
ekman_status write_client_sync(struct write_client *client, bool wait);

/* Local. Stands for write_client_sync in a step that has written nothing. If any rank is left with
 * `has_errors`, all must call that to share them. */
ekman_status write_client_poll(struct write_client *client, bool *has_errors);

/* Local. Notes for the closing report how long the model waited for its input, and whether another
 * server would have shortened that. */
void write_client_note_reading(struct write_client *client, double seconds, bool could_share);

/* Collective. Closes what is open, waits for the writers, and logs the closing report, in which
 * the model has spent `seconds_inside` of `seconds_running` in Ekman. */
ekman_status write_client_finish(struct write_client *client, double seconds_inside,
                                 double seconds_running);

#endif
