/* A field's companions are the other variables of its file that say where it has values: a mask,
 * and the part of each cell that it is a mean over. */
#ifndef IO_CF_COMPANION_H
#define IO_CF_COMPANION_H

#include "base/text.h"
#include "io/cf/slice_survey.h"

/* They are known by their paths, so that they can be found again in each file of a series. */
struct companions {
    const char *mask;      /* or null */
    bool mask_is_inverted; /* cells take part where it is 0 */
    const char *part;      /* or null */
    bool part_is_rest;     /* the field is a mean over the rest of the cell */
    bool drops_flags;      /* the field's own flag_values are no measurements */
};

static inline bool companions_exist(const struct companions *companions)
{
    return companions->mask != NULL || companions->part != NULL || companions->drops_flags;
}

/* Whether a variable is named as a mask of NEMO, CICE, MITgcm or MOM. Such a mask is not meant for
 * every field of its file, and its levels may be named otherwise than those of a field. */
bool companion_is_models_mask(const struct variable *variable);

/* Returns the field's dimension for one of a companion's, or null. Along a dimension without one,
 * only the companion's first index is used, such as the surface of a model's mask. */
const struct dimension *companion_match(const struct variable *companion,
                                        const struct dimension *dimension,
                                        const struct variable *field);

/* Whether a variable has a field's cells. Unless it is a model's mask, it must also have no other
 * dimension that the field does not have. */
bool companion_fits(const struct variable *companion, const struct variable *field,
                    const struct horizontal *horizontal);

/* Collective. If there is a mask that may or may not be for the field, `*doubt` is set to a warning
 * that follows the field's name. */
ekman_status companions_find_mask(const struct located_field *field, struct arena *arena,
                                  struct companions *companions, const char **doubt);

/* Local. */
ekman_status companions_find_part(const struct located_field *field, struct arena *arena,
                                  struct companions *companions);

#endif
