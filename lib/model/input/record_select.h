/* Which records of an input make its value in a step. docs/reading.md has the rules. */
#ifndef MODEL_INPUT_RECORD_SELECT_H
#define MODEL_INPUT_RECORD_SELECT_H

#include "model/input/file_index.h"

struct record_id {
    int64_t split;
    int64_t record;
};

struct selected_records {
    int count; /* 0 if there is no value, and 2 between records */
    struct record_id ids[2];
    double weight; /* of the second */

    bool is_early;         /* there is no value yet, but a later step has one */
    bool has_no_neighbour; /* there is none to interpolate towards, so one record is held */
    struct fault why;      /* why there is no value */
};

static inline bool record_ids_are_equal(struct record_id a, struct record_id b)
{
    return a.split == b.split && a.record == b.record;
}

/* Local. The split period in which a step lies. */
int64_t record_select_split(const struct input *input, int64_t step);

/* Collective, because it may read another file's dates. Selects the records for a step. */
ekman_status record_select(struct file_index *file_index, int64_t step,
                           struct selected_records *selected);

/* Collective. Moves `id` to the next record, or with a `direction` of -1 to the previous one. */
ekman_status record_select_move(struct file_index *file_index, int direction, struct record_id *id,
                                bool *exists);

#endif
