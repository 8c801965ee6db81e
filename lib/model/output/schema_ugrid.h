/* Unstructured domains as UGRID meshes, under XIOS's names. Domains of one name, with one, two and
 * more corners a cell, are the nodes, the edges and the faces of one mesh. */
#ifndef MODEL_OUTPUT_SCHEMA_UGRID_H
#define MODEL_OUTPUT_SCHEMA_UGRID_H

#include "model/output/schema_builder.h"

/* Whether an element is written as part of a UGRID mesh in this file. */
bool schema_ugrid_applies(const struct schema_builder *builder, const struct element *element);

/* Collective. Adds the mesh of such a domain, unless it was added with an earlier domain. */
ekman_status schema_ugrid_add(struct schema_builder *builder, struct file_element *entry);

#endif
