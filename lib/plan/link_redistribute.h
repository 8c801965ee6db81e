/* Sends links to the ranks that hold their targets. */
#ifndef PLAN_LINK_REDISTRIBUTE_H
#define PLAN_LINK_REDISTRIBUTE_H

#include "plan/distribution.h"
#include "plan/links.h"

typedef LIST(struct link_block) link_block_list;

/* Collective. Sends each link to the other ranks that hold its target, and adds what they send to
 * `blocks`. */
ekman_status link_redistribute(const ekman_weights *weights, const ekman_distribution *target,
                               struct arena *scratch, link_block_list *blocks);

#endif
