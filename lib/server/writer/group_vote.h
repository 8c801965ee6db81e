/* A group of servers that write the same files. Before each collective call they vote, without
 * waiting. Once a vote is decided all of them are ready, so none blocks in the call for long. */
#ifndef SERVER_WRITER_GROUP_VOTE_H
#define SERVER_WRITER_GROUP_VOTE_H

#include "server/protocol/write.h"

/* The result is the union of the votes. */
enum {
    VOTE_READY = 0,
    VOTE_FAILED = 1, /* the file is lost */
    VOTE_QUITS = 2,  /* all files are to be closed, and this was the last vote */
};

struct writer_group {
    const struct write_setup_series *series;
    struct cluster *cluster;
    struct receiver *receiver;
    MPI_Comm comm; /* once a vote has been decided */
    bool has_voted;
    int next; /* the place of the vote that is awaited */
    int vote_result;
};

ekman_status group_vote_create(struct cluster *cluster, struct arena *owner,
                               const struct write_setup_series *series,
                               struct writer_group **group);

/* Call it until the vote is decided; the first call's `vote` counts. */
ekman_status group_vote(struct writer_group *group, int vote, bool *decided);

#endif
