/* Domains, axes and scalars as dimensions and coordinates of a file, under XIOS's names. */
#ifndef MODEL_OUTPUT_SCHEMA_COORDINATES_H
#define MODEL_OUTPUT_SCHEMA_COORDINATES_H

#include "model/output/schema_builder.h"
#include "model/files/file_list.h"

/* Collective. Adds the elements of all the file's fields. */
ekman_status coordinates_draft(struct draft *draft, const struct output_file *file);

/* Where one of those went; null for a scalar that leaves no trace. */
const struct placed *coordinates_find(const struct draft *draft, const struct element *element);

/* Tells a variable on a space its UGRID mesh and location, if it has them. */
void coordinates_name_mesh(struct draft *draft, int variable, const struct space *space);

#endif
