/* The messages between a context and a server that reads for it.
 *
 * With the context's tag, its first rank, the *root*, sends the set-up and then requests. A *hint*
 * lets the server read a record ahead, and keep as much of it as its budget allows. Nothing leaves
 * the server before the request to *read*, which all ranks have agreed to make. So whatever is sent
 * is received at once, and a wrong hint costs only time.
 *
 * With the next tag, each rank gets the pieces of its block, and then the end. */
#ifndef SERVER_PROTOCOL_READ_H
#define SERVER_PROTOCOL_READ_H

#include "base/serialize.h"
#include "cluster/cluster.h"
#include "io/cf/record_reader.h"

enum request {
    REQUEST_SETUP = 1,
    REQUEST_HINT, /* variable, record; with the path */
    REQUEST_READ, /* the same, and whether it is the variable's last */
    REQUEST_STOP,
    ANSWER_PIECE, /* first level, levels, first cell in the rank's block, cells */
    ANSWER_END,   /* a status, whether it had been read ahead; with the message of a failure */
};

enum {
    READ_TAGS = 2,
    READ_TAG_ANSWERS = 1, /* added to the first tag */
};

/* A variable that is read record by record, from one file or from several in turn. */
struct read_variable {
    const char *variable;
    struct dimension_roles roles;
    int levels;
    ekman_type type; /* that holds its values exactly */
    run_list cells;  /* those that are read, client after client; the values are not used */
    const struct run *blocks; /* by client: the places of its cells among those */
};

struct read_setup {
    rank_list clients; /* the context's ranks */
    LIST(struct read_variable) variables;
};

static inline void read_setup_serialize(struct serializer *serializer,
                                        const struct read_setup **setup)
{
    if (!serialize_expect(serializer, SERIALIZE_ARRAY(serializer, *setup, 1)) || *setup == NULL) {
        return;
    }
    const struct read_setup *passed = *setup;
    const size_t clients = SERIALIZE_LIST(serializer, passed->clients);
    const size_t count = SERIALIZE_LIST(serializer, passed->variables);
    for (size_t v = 0; v < count; v++) {
        struct read_variable *variable = &passed->variables.items[v];
        serialize_expect(serializer, serialize_text(serializer, &variable->variable));
        serialize_expect(serializer, SERIALIZE_ARRAY(serializer, variable->blocks, clients));
        (void)SERIALIZE_LIST(serializer, variable->cells);
    }
}

#endif
