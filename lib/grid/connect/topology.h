/* The nodes, edges and faces of a mesh, and how they join, from the corners of some of them. */
#ifndef GRID_CONNECT_TOPOLOGY_H
#define GRID_CONNECT_TOPOLOGY_H

#include "plan/distribution.h"

enum location {
    LOCATION_NODE,
    LOCATION_EDGE,
    LOCATION_FACE,
    LOCATIONS
};

/* The names of the locations, as UGRID spells them. */
extern const char *const LOCATION_NAMES[LOCATIONS];

/* Nodes, edges or faces as a model gives them, by this rank's cell, in degrees. */
struct topology_part {
    const ekman_distribution *cells; /* none of them masked; null if they are not given */
    const char *label;               /* for messages */
    bool has_centres;
    int corner_count;         /* 0 or 1 for nodes, 2 for edges, and more for faces */
    const double *centres[2]; /* longitudes, and latitudes */
    const double *corners[2];
};

/* `width` numbers for each of a block of nodes, edges or faces. NaN stands for none. */
struct topology_table {
    const ekman_distribution *rows; /* null if the mesh has no such table */
    int width;
    double *values;
};

/* Given nodes, edges and faces keep their numbers. Derived ones are numbered in the order in which
 * the given edges, or else the faces, first mention them. A face's nodes run anticlockwise, and its
 * edge and neighbour k lie between its nodes k and k + 1. */
struct topology {
    struct topology_table centres[LOCATIONS][2];
    struct topology_table edge_nodes;
    struct topology_table face_nodes;
    struct topology_table face_edges;
    struct topology_table edge_faces;
    struct topology_table face_faces;
};

/* Collective. At least one part is given. Rejects parts that do not make one mesh. */
ekman_status topology_create(ekman_runtime *runtime, struct arena *arena,
                             const struct topology_part parts[LOCATIONS],
                             struct topology *topology);

#endif
