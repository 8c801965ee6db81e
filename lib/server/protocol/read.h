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

#include "base/serialize.h"
#include "cluster/cluster.h"
#include "io/cf/record_reader.h"

enum request {
    REQUEST_SETUP = 1,
    REQUEST_HINT, /* track, record; with the path */
    REQUEST_READ, /* the same, and whether it is the track's last */
    REQUEST_STOP,
    ANSWER_PIECE, /* first level, levels, first cell in the rank's block, cells */
    ANSWER_END,   /* a status, whether it had been read ahead; with the message of a failure */
};

enum {
    READ_TAGS = 2,
    READ_TAG_ANSWERS = 1, /* after the first */
};

/* A variable that is read record by record, from one file or from several in turn. */
struct read_variable {
    const char *variable;
    struct dimension_roles roles;
    int levels;
    ekman_type type;          /* that holds its values exactly */
    const struct run *blocks; /* by member, ascending; together they are all its cells */
};

struct read_setup {
    rank_list members; /* the context's ranks */
    LIST(struct read_variable) read_variables;
};

static inline void read_setup_serialize(struct serializer *serializer,
                                        const struct read_setup **setup)
{
    if (!serialize_expect(serializer, SERIALIZE_ARRAY(serializer, *setup, 1)) || *setup == NULL) {
        return;
    }
    const struct read_setup *passed = *setup;
    const size_t members = SERIALIZE_LIST(serializer, passed->members);
    const size_t read_variables = SERIALIZE_LIST(serializer, passed->read_variables);
    for (size_t t = 0; t < read_variables; t++) {
        serialize_expect(serializer,
                         serialize_text(serializer, &passed->read_variables.items[t].variable));
        serialize_expect(
            serializer,
            SERIALIZE_ARRAY(serializer, passed->read_variables.items[t].blocks, members));
    }
}

#endif
