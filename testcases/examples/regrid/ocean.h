/* A made-up ocean that looks a little like the Earth's. Places are in degrees. */
#ifndef DEMO_OCEAN_H
#define DEMO_OCEAN_H

#include <stdbool.h>

bool ocean_is_land(double lon, double lat);

/* At the surface, in degrees Celsius. `season` is the share of the year that has passed. */
double ocean_temperature(double lon, double lat, double season);

#endif
