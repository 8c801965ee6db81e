/* Converts a model's array to the values that a file stores, in one pass. */
#ifndef IO_WRITE_ENCODE_H
#define IO_WRITE_ENCODE_H

#include "io/write/schema.h"
#include "plan/array_view.h"

struct overflow {
    bool found;
    double value; /* the first that the type could not hold */
};

/* Whether a type can store a number. */
bool encode_type_holds(enum nc_file_type type, double number);

/* Packs this rank's part of a slab, as slab_gather_place expects it. A value that the type cannot
 * hold is stored as the fill value, and noted. */
void encode_values(const struct schema_variable *variable, const struct slabs *slabs,
                   const struct slab *slab, const struct array_view *view, void *packed,
                   struct overflow *overflow);

void encode_fill(const struct schema_variable *variable, size_t count, void *packed);

#endif
