/* The errors of a saved map on the analytic fields that remapping papers use. */
#ifndef OFFLINE_INSPECT_TEST_FUNCTIONS_H
#define OFFLINE_INSPECT_TEST_FUNCTIONS_H

#include "offline/inspect/weight_matrix.h"

enum {
    TEST_FUNCTION_COUNT = 3
};

extern const char *const TEST_FUNCTION_NAMES[TEST_FUNCTION_COUNT];

/* Each error is relative to the same norm of the field, over the targets that get a value. */
struct test_function_error {
    double l1;
    double l2;
    double max;
};

struct test_function_errors {
    struct test_function_error fields[TEST_FUNCTION_COUNT];

    /* Ekman's higher orders are stored twice: the most that the two results differ by. */
    double between_forms;
};

/* Collective. Both sides must have discs. */
ekman_status test_function_measure(const struct weight_matrix *map,
                                   struct test_function_errors *errors);

#endif
