/* Domains, axes and scalars as dimensions and coordinates of a file, under XIOS's names. */
#ifndef MODEL_OUTPUT_SCHEMA_COORDINATES_H
#define MODEL_OUTPUT_SCHEMA_COORDINATES_H

#include "model/files/file_list.h"
#include "model/output/schema_builder.h"

/* Collective. Adds the elements of all the file's fields. */
ekman_status schema_coordinates_add(struct schema_builder *builder, const struct output_file *file);

/* Where one of those went; null for a scalar that leaves no trace. */
const struct placed *schema_coordinates_find(const struct schema_builder *builder,
                                             const struct element *element);

/* Tells a variable on a space its UGRID mesh and location, if it has them. */
void schema_coordinates_name_mesh(struct schema_builder *builder, int variable,
                                  const struct field_grid *field_grid);

#endif
