/* The errors of a saved map on the analytic fields that remapping papers use. */
#ifndef OFFLINE_INSPECT_TEST_FUNCTIONS_H
#define OFFLINE_INSPECT_TEST_FUNCTIONS_H

#include "offline/inspect/weight_matrix.h"

enum {
    ANALYTIC_FIELDS = 3
};

extern const char *const ANALYTIC_NAMES[ANALYTIC_FIELDS];

/* Each relative to the same norm of the field, over the targets that get a value. */
struct analytic_error {
    double l1;
    double l2;
    double max;
};

struct analytic_errors {
    struct analytic_error fields[ANALYTIC_FIELDS];

    /* Ekman's higher orders are stored twice: the most that the two results differ by. */
    double between_forms;
};

/* Collective. Both sides must have discs. */
ekman_status analytic_measure(const struct saved_map *map, struct analytic_errors *errors);

#endif
