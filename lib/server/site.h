/* The whole job: which ranks are which model, which are servers, and the channel between them. */
#ifndef SERVER_SITE_H
#define SERVER_SITE_H

#include "comm/runtime.h"
#include "ekman/listener.h"

struct site {
    ekman_runtime *runtime; /* spans all ranks, and has the message of a failed call on the site */
    const char *model;      /* this rank's; null on a server */
    MPI_Comm model_comm;    /* the ranks of that model, or the servers */
    ekman_listener *listener;
    void *listener_subject;
};

/* Collective over `comm`. Unless there was no memory for it, `*site` is set after a failure too,
 * for the sake of its message. */
ekman_status site_create(MPI_Comm comm, const char *model, struct site **site);

/* Local, and before the first outlet. */
ekman_status site_set_memory(struct site *site, int64_t bytes);
ekman_status site_set_time_limit(struct site *site, double seconds);

/* Collective over `comm`. A runtime for some of this model's ranks, with the site's time limit and
 * this rank's share of the node's cores. The same ranks get the same one. It lasts as the site. */
ekman_status site_runtime(struct site *site, MPI_Comm comm, ekman_runtime **runtime);

/* Hands a line to the listener, on the rank that calls it. */
void site_tell(const struct site *site, ekman_event event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* On a server: writes and reads for the models until all of them have finished. */
ekman_status site_serve(struct site *site);

/* On a model's ranks, after their last outlet has finished: lets the servers go. */
ekman_status site_finish(struct site *site);

void site_destroy(struct site *site);

#endif
