/* A plan says which rank sends which cells to which other, and how they are combined. It never
 * changes, and an exchange runs it. The source and the target may lie on the same ranks, on
 * overlapping groups or on disjoint ones: a rank that is not on one side holds none of its
 * cells. */
#ifndef EKMAN_PLAN_H
#define EKMAN_PLAN_H

#include <stdint.h>

#include "distribution.h"
#include "weights.h"

typedef struct ekman_plan ekman_plan;

/* Collective. Creates a plan that applies `weights`. */
EKMAN_API ekman_status ekman_plan_create(const ekman_weights *weights,
                                         const ekman_distribution *source,
                                         const ekman_distribution *target, ekman_plan **plan);

/* Collective. Creates a plan that copies to each target the source with the same global index: a
 * gather, a scatter, a change of distribution or, from a distribution to itself, a halo update. */
EKMAN_API ekman_status ekman_plan_create_copy(const ekman_distribution *source,
                                              const ekman_distribution *target, ekman_plan **plan);

EKMAN_API void ekman_plan_destroy(ekman_plan **plan);

/* Local. Writes, for each of this rank's targets, 1 if an unmasked source reaches it, else 0. */
EKMAN_API ekman_status ekman_plan_reached(const ekman_plan *plan, uint8_t *reached);

#endif
