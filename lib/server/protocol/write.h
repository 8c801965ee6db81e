/* The messages between a context and each of its writers.
 *
 * With the context's tag, its first rank, the *root*, sends the set-up. Every rank then sends its
 * runs for each distribution that the writer needs. After that the root sends commands. A command
 * to write is followed by the *pieces* of each slab, from the ranks that have cells in it. All
 * ranks send in one order and the writer receives in that order, so the oldest outstanding message
 * can always be received, and no budget is too small.
 *
 * With the next tag, the writer sends error reports to the root. */
#ifndef SERVER_PROTOCOL_WRITE_H
#define SERVER_PROTOCOL_WRITE_H

#include "io/write/schema_check.h"
#include "server/protocol/placement.h"

enum write_command {
    COMMAND_SETUP = 1,
    COMMAND_RUNS,
    COMMAND_PIECE,     /* the numbers of its COMMAND_WRITE, and the slab */
    COMMAND_OPEN,      /* file, series, whether to append; with the opening */
    COMMAND_TIMES,     /* file, 0, record; with the times */
    COMMAND_WRITE,     /* file, variable, record */
    COMMAND_SYNC,      /* file */
    COMMAND_CLOSE,     /* file */
    COMMAND_HEARTBEAT, /* milliseconds since the start; it comes between steps */
    COMMAND_REPORT,    /* a request for the statistics */
    COMMAND_FINISH,    /* a request to close all files, and then for the statistics */
    COMMAND_ABANDON,   /* whether memory ran out; any client may send it */
};

/* The places of those numbers in a header. An error report has a status as its type, and the file
 * or -1. */
enum {
    COMMAND_FILE,
    COMMAND_ITEM,
    COMMAND_RECORD,
    COMMAND_SLAB,
};

enum {
    WRITE_TAGS = 2,
    WRITE_TAG_ERRORS = 1, /* added to the first tag */
};

struct write_setup_series {
    const struct schema *schema; /* null for a writer that has no part in it */
    int *gathers;                /* by variable: the number of its distribution, or -1 */
    int group_size;
    int group[PLACEMENT_MAX_GROUP_SIZE]; /* its writers, who take the slabs in turn */
};

struct write_setup {
    const char *context;
    size_t slab_bytes;
    rank_list clients; /* the context's ranks */
    int gather_count;
    LIST(struct write_setup_series) series;
};

/* A file that may have to be continued has only the first writer, as it may not suit a group. */
static inline int write_setup_group_size(const struct write_setup_series *series, bool append)
{
    return append ? 1 : series->group_size;
}

/* Returns a rank's place in the series' group of writers, or -1. */
int write_setup_place(const struct write_setup_series *series, int rank);

bool write_setup_needs_gather(const struct write_setup *setup, int writer, int gather);

void write_setup_serialize(struct serializer *serializer, const struct write_setup **setup);

/* What COMMAND_OPEN carries besides its numbers. */
struct opening {
    const char *path;
    attribute_list global_attributes;
};

void opening_serialize(struct serializer *serializer, const struct opening **opening);

struct write_totals {
    int64_t files;
    int64_t bytes;
};

struct writer_stats {
    int64_t error_count; /* all that have been sent */
    int64_t peak_bytes;
    double seconds_writing;
    double seconds_for_others;    /* that its rank wrote for other contexts meanwhile */
    struct write_totals series[]; /* of closed files */
};

#endif
