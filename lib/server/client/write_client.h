/* How one context's records reach their files: through servers if there are any, and else through
 * some of the context's own ranks. Both run the same writer.
 *
 * Unless it says otherwise, a call is made by all the context's ranks in the same order, after they
 * have agreed that none has failed. It waits only for room in the budget. What goes wrong at the
 * writer comes back from outlet_settle or outlet_finish, once, and names the file. Nothing more is
 * written to that file, and the others go on. */
#ifndef SERVER_CLIENT_WRITE_CLIENT_H
#define SERVER_CLIENT_WRITE_CLIENT_H

#include "plan/array_view.h"
#include "io/write/schema_check.h"
#include "cluster/cluster.h"

struct outlet;

/* A series is the files that have one schema: one, or one for each split period. */
struct outlet_series {
    const struct schema *schema; /* borrowed: it outlasts the outlet */
    double volume;               /* bytes for each model day, by which writers are chosen */
    bool appends;                /* its files will be opened so, and thus have one writer */
};

/* Collective. Chooses writers, and plans the gathers. `name` is the context's. */
ekman_status outlet_create(struct site *site, ekman_runtime *runtime, struct arena *owner,
                           const char *name, const struct outlet_series *series, int series_count,
                           struct outlet **outlet);

/* Begins a file of a series, and gives it a number. Several of one series may be open. With
 * `append`, a file that exists is continued if it fits the schema, and refused if not. Records
 * then count from the first that is not earlier than the first one written now.
 *
 * `stamps`, which may be null, are global attributes of this file alone. The first rank's are
 * written if the file is created, except those that the schema has too. */
ekman_status outlet_open(struct outlet *outlet, int series, const char *path, bool append,
                         const attribute_list *stamps, int *file);

/* The values of a record's SCHEMA_TIME variables, in their order. It comes before the record's
 * spread variables, and records come in order from 0. */
ekman_status outlet_write_times(struct outlet *outlet, int file, int64_t record,
                                const double *times);

/* Local. Packs the next write of a variable now, if the budget can hold it, so that the values
 * need not be kept. It may wait for servers to take the records of earlier steps. */
ekman_status outlet_prepare(struct outlet *outlet, int series, int variable,
                            const struct view *values, bool *prepared);

/* Writes a spread variable; `record` is ignored if it has none. `values` is null on a rank that has
 * prepared them. */
ekman_status outlet_write(struct outlet *outlet, int file, int variable, int64_t record,
                          const struct view *values);

/* What has been written survives the death of the job, once the writer gets here. */
ekman_status outlet_sync(struct outlet *outlet, int file);
ekman_status outlet_close(struct outlet *outlet, int file);

/* Local; returns `status`. A rank that runs out of memory among the calls above may owe the writers
 * something. This tells them not to wait, and they close their files. */
ekman_status outlet_excuse(struct outlet *outlet, ekman_status status);

/* Collective; ends each step. Without servers, all that was asked for is done when it returns. With
 * them it waits only if `thorough`, and otherwise brings what news there is. */
ekman_status outlet_settle(struct outlet *outlet, bool thorough);

/* Local. For the closing report: how long the model waited for its input, and whether another
 * server would have shortened that. */
void outlet_note_reading(struct outlet *outlet, double seconds, bool could_share);

/* Collective. Closes what is open, waits for the writers, and tells the closing report, in which
 * the model has spent `seconds_inside` of `seconds_running` in Ekman. */
ekman_status outlet_finish(struct outlet *outlet, double seconds_inside, double seconds_running);

#endif
