/* Weights that interpolate at a point from the corners of a polygon around it. */
#ifndef SPHERE_BARYCENTRIC_H
#define SPHERE_BARYCENTRIC_H

#include "sphere/polygon.h"

/* Gives each corner a weight, and returns true, if the point lies in the polygon or on its edge.
 * The weights are bilinear in a convex quadrilateral, barycentric in a triangle, and otherwise mean
 * value coordinates. All are linear along an edge, so neighbouring polygons agree there. */
bool barycentric_polygon(struct polygon polygon, vector point, double *weights);

/* Returns the fraction of the way from a to b, from 0 to 1, that is nearest to the point. */
double barycentric_segment(vector a, vector b, vector point);

/* Computes the weights of four values at the ascending `nodes`, for the cubic between the middle
 * two whose slope at each is that of the parabola through it and its neighbours. */
void barycentric_cubic(const double nodes[4], double at, double weights[4]);

#endif
