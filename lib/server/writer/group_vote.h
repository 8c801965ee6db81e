/* Servers that share files. Before each collective call they vote, without waiting. Once a vote is
 * decided all of them are ready, so the call blocks none of them for long. */
#ifndef SERVER_WRITER_GROUP_VOTE_H
#define SERVER_WRITER_GROUP_VOTE_H

#include "server/protocol/write.h"

/* A verdict is the union of the votes. */
enum {
    CREW_READY = 0,
    CREW_FAILED = 1, /* the file is lost */
    CREW_QUITS = 2,  /* all files are to be closed, and this was the last vote */
};

struct crew {
    const struct charter_series *series;
    struct site *site;
    struct letter *letter;
    MPI_Comm comm; /* once a vote has been decided */
    bool has_voted;
    int next; /* the place of the vote that is awaited */
    int verdict;
};

ekman_status crew_create(struct site *site, struct arena *owner,
                         const struct charter_series *series, struct crew **crew);

/* Call it until the vote is decided; the first call's `vote` counts. */
ekman_status crew_vote(struct crew *crew, int vote, bool *decided);

#endif
