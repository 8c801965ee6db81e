/* Parts of the sphere between two parallels and two meridians. */
#ifndef SPHERE_LONLAT_BOX_H
#define SPHERE_LONLAT_BOX_H

#include "sphere/polygon.h"

/* Returns the area between two latitudes, per degree of longitude. */
double lonlat_box_band_area(double south, double north);

/* Returns the integral of the position over a box. Angles are in degrees. */
vector lonlat_box_moment(double west, double east, double south, double north);

#endif
