/* What a context and each of its writers send to each other.
 *
 * On the context's stream, its first rank, the *leader*, sends the charter. Every rank then sends
 * its runs for each distribution that the writer needs. After that the leader sends orders, and an
 * order to write is followed by the *pieces* of each slab, from the ranks that have cells in it.
 * All ranks send in one order and the writer takes in that order, so the oldest message that is
 * outstanding can always be taken, and no budget is too small.
 *
 * On the next stream the writer sends the leader news of what failed. */
#ifndef SERVER_PROTOCOL_WRITE_H
#define SERVER_PROTOCOL_WRITE_H

#include "server/protocol/placement.h"
#include "io/write/schema_check.h"

enum order {
    ORDER_CHARTER = 1,
    ORDER_RUNS,
    ORDER_PIECE,   /* the numbers of its ORDER_WRITE, and the slab */
    ORDER_OPEN,    /* file, series, whether to append; with the opening */
    ORDER_TIMES,   /* file, 0, record; with the times */
    ORDER_WRITE,   /* file, variable, record */
    ORDER_SYNC,    /* file */
    ORDER_CLOSE,   /* file */
    ORDER_PULSE,   /* milliseconds since the start; it comes between steps */
    ORDER_REPORT,  /* a request for an account */
    ORDER_FINISH,  /* the same, when all is closed */
    ORDER_ABANDON, /* whether for want of memory; any rank of the context may send it */
};

/* The places of those numbers in a heading. News has the file, or -1, and a status as its type. */
enum {
    ORDER_FILE,
    ORDER_ITEM,
    ORDER_RECORD,
    ORDER_SLAB,
};

enum {
    ORDERS_STREAMS = 2,
    ORDERS_NEWS = 1, /* after the first */
};

struct charter_series {
    const struct schema *schema; /* null for a writer that has no part in it */
    int *gathers;                /* by variable: the number of its distribution, or -1 */
    int crew_size;
    int crew[PLACEMENT_MOST_SHARERS]; /* its writers, who take the slabs in turn */
};

struct charter {
    const char *context;
    size_t slab_bytes;
    rank_list members; /* the context's ranks */
    int gather_count;
    LIST(struct charter_series) series;
};

/* A file that may have to be continued has the first writer alone, as it may not suit several. */
static inline int charter_sharers(const struct charter_series *series, bool append)
{
    return append ? 1 : series->crew_size;
}

/* A rank's place in the crew, or -1. */
int charter_place(const struct charter_series *series, int rank);

bool charter_needs_gather(const struct charter *charter, int writer, int gather);

void charter_pass(struct parcel *parcel, const struct charter **charter);

struct opening {
    const char *path;
    attribute_list stamps;
};

void opening_pass(struct parcel *parcel, const struct opening **opening);

struct tally {
    int64_t files;
    int64_t bytes;
};

struct account {
    int64_t news_count; /* all that have been sent */
    int64_t peak_bytes;
    double seconds_writing;
    double seconds_for_others; /* that its rank wrote for other contexts meanwhile */
    struct tally series[];     /* of closed files */
};

#endif
