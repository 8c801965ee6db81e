/* From a view to the values that a file stores, in one pass. */
#ifndef IO_WRITE_ENCODE_H
#define IO_WRITE_ENCODE_H

#include "plan/array_view.h"
#include "io/write/schema.h"

struct misfit {
    bool found;
    double value; /* the first */
};

/* Whether a type can store a number. */
bool packing_holds(enum output_type type, double number);

/* Packs this rank's part of a slab, as gather_place expects it. A value that the type cannot hold
 * is stored as the fill value, and noted. */
void packing_pack(const struct schema_variable *variable, const struct slabs *slabs,
                  const struct slab *slab, const struct view *view, void *packed,
                  struct misfit *misfit);

void packing_fill(const struct schema_variable *variable, size_t count, void *packed);

#endif
