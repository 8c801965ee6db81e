/* Matches the dimensions of a variable to the domain and axes of a field. All calls are local. */
#ifndef MODEL_INPUT_DIMENSION_MATCH_H
#define MODEL_INPUT_DIMENSION_MATCH_H

#include "io/cf/file_grid.h"
#include "io/cf/record_reader.h"
#include "model/input/input_list.h"

/* An element's sizes, as far as they are known, and the dimensions that it is matched to. */
struct matched_element {
    enum element_kind kind;
    int64_t length; /* 0 if it is not known */
    int64_t ni;     /* of a domain with rows; 0 if that is not known, or it has none */
    bool is_list;   /* a domain without rows */

    int rank; /* 0 for a scalar, and for an axis of one value that the variable does not have */
    int places[GRID_MAX_DIMENSIONS]; /* positions among the dimensions, the slowest first */
};

struct dimension_match {
    const struct variable *variable;
    const struct file_grid *grid; /* the variable's grid in the file, or null */
    const char *crs;              /* the projection that the XML gives it, or null */
    int count;
    struct matched_element matched[FIELD_GRID_MAX_ELEMENTS]; /* the fastest first */
    int record;                                              /* the record dimension, or -1 */
};

/* Fills in `places` and `record`. A domain takes the dimensions of the file's grid, whatever their
 * lengths. Returns whether all dimensions longer than 1 are then accounted for. */
bool dimension_match_elements(struct dimension_match *match, const struct input *input);

/* The first matches a field grid that is set up. Both fail with the two shapes in the message. */
ekman_status dimension_match_field_grid(struct dimension_match *match, const struct input *input);
ekman_status dimension_match_reject(const struct dimension_match *match, const struct input *input,
                                    const char *reason);

/* Rejects axes that are swapped or reversed. Adds a warning for one that has other values. */
ekman_status dimension_match_check_axes(const struct dimension_match *match,
                                        const struct input *input, struct arena *arena,
                                        word_list *warnings);

struct dimension_roles dimension_match_roles(const struct dimension_match *match,
                                             const struct field_grid *field_grid);

#endif
