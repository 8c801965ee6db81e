/* A file of one station, whose longitude and latitude are scalars (CF 9.2). */
#ifndef IO_CF_SINGLE_STATION_H
#define IO_CF_SINGLE_STATION_H

#include "io/cf/file_grid.h"

/* Collective. Makes a grid of the station's one point, and leaves `*grid` as it is for any other
 * file. The station is no `file_grid`, because its variables have no horizontal dimension. */
ekman_status single_station_read(const struct dataset *dataset, struct arena *owner,
                                 ekman_grid **grid);

#endif
