/* Pairing the dimensions of a variable with the domain and axes of a field. All calls are local. */
#ifndef MODEL_INPUT_DIMENSION_MATCH_H
#define MODEL_INPUT_DIMENSION_MATCH_H

#include "io/cf/file_grid.h"
#include "io/cf/record_reader.h"
#include "model/input/input_list.h"

/* An element, as far as it is known; and the dimensions that it is paired with. */
struct matched_element {
    enum element_kind kind;
    int64_t length; /* 0 if it is not known */
    int64_t ni;     /* of a domain with rows; 0 if that is not known, or it has none */
    bool is_list;   /* a domain without rows */

    int rank; /* 0 for a scalar, and for an axis of one value that the variable lacks */
    int places[GRID_MAX_DIMENSIONS]; /* the slowest first */
};

struct dimension_match {
    const struct variable *variable;
    const struct file_grid *grid; /* that the file gives it, or null */
    const char *crs;              /* that the XML gives that grid, or null */
    int count;
    struct matched_element matched[FIELD_GRID_MAX_ELEMENTS]; /* the fastest first */
    int record;                                              /* its dimension of records, or -1 */
};

/* Fills in the places and the record. A domain takes the dimensions of the file's grid, whatever
 * their lengths. Tells whether all dimensions longer than 1 are then accounted for. */
bool dimension_match_pair(struct dimension_match *match, const struct input *input);

/* The same for a bound space; it fails with both shapes. */
ekman_status dimension_match_pair_field_grid(struct dimension_match *match,
                                             const struct input *input);
ekman_status dimension_match_reject(const struct dimension_match *match, const struct input *input,
                                    const char *reason);

/* Refuses axes that are swapped or reversed. Adds a warning for one that has other values. */
ekman_status dimension_match_check_axes(const struct dimension_match *match,
                                        const struct input *input, struct arena *arena,
                                        word_list *warnings);

struct dimension_roles dimension_match_roles(const struct dimension_match *match,
                                             const struct field_grid *field_grid);

#endif
