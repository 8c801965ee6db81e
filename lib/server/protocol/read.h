/* What a context and a server that reads for it send to each other.
 *
 * On the context's stream, its first rank, the *leader*, sends the commission and then requests. A
 * *hint* lets the server read a record ahead, and keep as much of it as its budget allows. Nothing
 * leaves the server before the *demand*, which all ranks have agreed to make, so whatever is sent
 * is taken at once, and a wrong hint costs only time.
 *
 * On the next stream each rank gets the pieces of its block, and then the end. */
#ifndef SERVER_PROTOCOL_READ_H
#define SERVER_PROTOCOL_READ_H

#include "io/cf/record_reader.h"
#include "base/serialize.h"
#include "cluster/cluster.h"

enum request {
    REQUEST_COMMISSION = 1,
    REQUEST_HINT,   /* track, record; with the path */
    REQUEST_DEMAND, /* the same, and whether it is the track's last */
    REQUEST_DISMISS,
    ANSWER_PIECE, /* first level, levels, first cell in the rank's block, cells */
    ANSWER_END,   /* a status, whether it had been read ahead; with the message of a failure */
};

enum {
    REQUESTS_STREAMS = 2,
    REQUESTS_ANSWERS = 1, /* after the first */
};

/* A variable that is read record by record, from one file or from several in turn. */
struct track {
    const char *variable;
    struct layout layout;
    int levels;
    ekman_type type;          /* that holds its values exactly */
    const struct run *blocks; /* by member, ascending; together they are all its cells */
};

struct commission {
    rank_list members; /* the context's ranks */
    LIST(struct track) tracks;
};

static inline void commission_pass(struct parcel *parcel, const struct commission **commission)
{
    if (!parcel_expect(parcel, PARCEL_ARRAY(parcel, *commission, 1)) || *commission == NULL) {
        return;
    }
    const struct commission *passed = *commission;
    const size_t members = PARCEL_LIST(parcel, passed->members);
    const size_t tracks = PARCEL_LIST(parcel, passed->tracks);
    for (size_t t = 0; t < tracks; t++) {
        parcel_expect(parcel, parcel_text(parcel, &passed->tracks.items[t].variable));
        parcel_expect(parcel, PARCEL_ARRAY(parcel, passed->tracks.items[t].blocks, members));
    }
}

#endif
