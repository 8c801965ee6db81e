/* Sending each finished period to its file: opening, splitting, syncing and closing them. */
#ifndef MODEL_OUTPUT_SCHEDULE_H
#define MODEL_OUTPUT_SCHEDULE_H

#include "model/output/schema_fields.h"
#include "server/client/write_client.h"

struct recorder {
    struct graph *graph;
    struct site *site;
    struct outlet *outlet;
    struct series *series;
    size_t series_count;
};

/* Collective. The graph is bound, and its operations are where the run begins. */
ekman_status recorder_create(struct site *site, struct graph *graph, const output_files *files,
                             struct recorder *recorder);

/* Collective, when the graph's step has ended. Closes what is complete, and syncs what is due, or
 * else `all`. */
ekman_status recorder_end_step(struct recorder *recorder, bool all);

/* Warns of the periods that have begun and not ended. */
void recorder_tell_unfinished(const struct recorder *recorder);

#endif
