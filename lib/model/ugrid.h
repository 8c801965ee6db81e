/* Unstructured domains as UGRID meshes, under XIOS's names. Domains of one name, with one, two and
 * more corners a cell, are the nodes, the edges and the faces of one mesh. */
#ifndef MODEL_UGRID_H
#define MODEL_UGRID_H

#include "model/draft.h"

/* Whether the file has an element as part of a mesh. */
bool ugrid_takes(const struct draft *draft, const struct element *element);

/* Collective. Adds the mesh of such a domain, unless an earlier one has. */
ekman_status ugrid_draft(struct draft *draft, struct placed *placed);

#endif
