/* A server's task of reading for one context; server/protocol/read.h says what it is sent. */
#ifndef SERVER_PREFETCH_H
#define SERVER_PREFETCH_H

#include "cluster/cluster.h"

/* Local. The task ends when the root of the clients stops it, or closes its channel. */
ekman_status prefetcher_create(struct cluster *cluster, struct arena *owner, struct peer_tag root);

#endif
