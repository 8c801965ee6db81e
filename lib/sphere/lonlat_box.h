/* Parts of the sphere between two parallels and two meridians. */
#ifndef SPHERE_LONLAT_BOX_H
#define SPHERE_LONLAT_BOX_H

#include "sphere/polygon.h"

/* The area between two latitudes, per degree of longitude. */
double lonlat_box_band_area(double south, double north);

/* The integral of the position over a part of a band. Angles are in degrees. */
vector lonlat_box_moment(double west, double east, double south, double north);

#endif
