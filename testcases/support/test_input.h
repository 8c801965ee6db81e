/* Files for the model of support/model.h to read, made with NetCDF alone; and runs that read them.
 */
#ifndef SUPPORT_TEST_INPUT_H
#define SUPPORT_TEST_INPUT_H

#include "support/model.h"

/* The default is the model's own grid, with one record of doubles and no dates. Its variable "v"
 * has model_value(first + record, level, cell) on (time, level, lat, lon). */
struct test_input {
    int width;
    int height;
    int levels; /* 0 for no such dimension */
    int records;
    int first;
    double lon_shift;   /* degrees */
    bool has_no_places; /* no longitudes and latitudes */
    bool is_packed;     /* as shorts that count sevenths, and deflated */
    bool has_floats;
    bool has_gaps;    /* where test_input_has_gap says */
    bool levels_rise; /* 25, 15, 5 */
    const char *group;

    const char *units;    /* of time; null for no dates */
    const char *calendar; /* null for the model's */
    const char *cell_methods;
    const double *times;
    const double *bounds;
};

/* Collective over all ranks. */
void test_input_write(const char *path, struct test_input input);

static inline bool test_input_has_gap(int64_t cell)
{
    return cell % 7 == 3;
}

/* Collective over all ranks, of which the last are `servers`, with a budget of `memory` unless that
 * is 0. They return, without a context, only when the model has finished. */
struct model *test_input_open_model(const char *xml, int servers, int64_t memory,
                                    struct decomposition_spec decomposition);

/* This rank's part of a field, which must be received. */
double *test_input_receive(const struct model *model, const char *field, int levels);

/* Receives a field, and asserts that it has the bits of model_value at `step`. */
void test_input_check(const struct model *model, const char *field, int levels, int64_t step);

/* Asserts that a receive is refused on this rank with a message that has `part`. */
void test_input_check_rejected(const struct model *model, const char *field, const char *part);

#endif
