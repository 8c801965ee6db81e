/* The choice of writers for each series of files. The first server decides for all contexts, as
 * they start. */
#ifndef SERVER_PROTOCOL_PLACEMENT_H
#define SERVER_PROTOCOL_PLACEMENT_H

#include "cluster/cluster.h"

enum {
    PLACEMENT_MAX_GROUP_SIZE = 16
};

struct file_load {
    double volume;
    int64_t record_bytes; /* of its largest variable; 0 if it must not be shared */
};

/* The writers of a series, who write each of its files together. None is in two groups at one time,
 * so the collective writes of different groups cannot block each other. */
struct assignment {
    double volume;
    int64_t slab_bytes; /* the most that the writers should be sent at once */
    int count;
    int writers[PLACEMENT_MAX_GROUP_SIZE]; /* places in the list of writers */
};

struct placement {
    int writer_count;
    double *loads;
    int *series; /* how many each writer has */
    bool *in_group;
};

ekman_status placement_create(struct arena *arena, int writer_count, struct placement **placement);

/* The largest series goes to the least loaded writer, and so on. If `may_share`, writers that are
 * left with nothing then join those whose records are many slabs. */
ekman_status placement_assign(struct placement *placement, struct arena *scratch,
                              const struct file_load *file_loads, size_t count, size_t slab_bytes,
                              bool may_share, struct assignment *assignments);

void placement_release(struct placement *placement, const struct assignment *assignments,
                       size_t count);

#endif
