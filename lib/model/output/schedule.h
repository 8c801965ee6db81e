/* Sending each finished period to its file: opening, splitting, syncing and closing them. */
#ifndef MODEL_OUTPUT_SCHEDULE_H
#define MODEL_OUTPUT_SCHEDULE_H

#include "model/output/schema_fields.h"
#include "server/client/write_client.h"

struct output_schedule {
    struct graph *graph;
    struct cluster *cluster;
    struct write_client *write_client;
    struct series *series;
    size_t series_count;
};

/* Collective. The graph has been set up, and its operations are at the first step of the run. */
ekman_status output_schedule_create(struct cluster *cluster, struct graph *graph,
                                    const output_files *files, struct output_schedule *output);

/* Local, when the graph's step has ended. Returns whether a file is due to be closed or synced. */
bool output_schedule_has_work(const struct output_schedule *output);

/* Collective, when the graph's step has ended. Closes the files that are complete, and syncs those
 * that are due or, with `all`, every one. */
ekman_status output_schedule_end_step(struct output_schedule *output, bool all);

/* Warns of the periods that have begun and not ended. */
void output_schedule_log_unfinished(const struct output_schedule *output);

#endif
