/* Domains, axes and scalars as dimensions and coordinates of a file, under XIOS's names. */
#ifndef MODEL_OUTPUT_SCHEMA_COORDINATES_H
#define MODEL_OUTPUT_SCHEMA_COORDINATES_H

#include "model/files/file_list.h"
#include "model/output/schema_builder.h"

/* Collective. Adds the elements of all the file's fields. */
ekman_status schema_coordinates_add(struct schema_builder *builder, const struct output_file *file);

/* Finds an element that was added. Returns null for a scalar without a value or a label. */
const struct file_element *schema_coordinates_find(const struct schema_builder *builder,
                                                   const struct element *element);

#endif
