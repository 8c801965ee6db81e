/* Tells a station's position from one that is only the origin of a grid, such as a radar's. */
#include "io/cf/single_station.h"

#include "base/text.h"
#include "io/cf/file_grid_readers.h"

/* Bounds have a dimension of length 2. */
static bool could_be_horizontal(const struct dimension *dimension)
{
    return dimension->length > 2 && !dimension_is_time(dimension) &&
           !dimension_is_vertical(dimension);
}

static bool is_station(const struct dataset *dataset)
{
    bool has_cells = false;
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        for (int k = 0; k < variable->rank && variable_is_numeric(variable); k++) {
            has_cells |= could_be_horizontal(variable->dimensions[k]);
        }
    }
    return !has_cells || text_is_one_of(attributes_text(dataset_attributes(dataset), "featureType"),
                                        "timeSeries profile timeSeriesProfile");
}

ekman_status single_station_read(const struct dataset *dataset, struct arena *owner,
                                 ekman_grid **grid)
{
    struct finder finder = {.dataset = dataset};
    TRY(finder_list_coordinates(&finder));
    if (finder.lons.count != 1 || finder.lats.count != 1 || finder.lons.items[0]->rank > 0 ||
        finder.lats.items[0]->rank > 0 || !is_station(dataset)) {
        return EKMAN_OK;
    }
    const struct file_grid station = {.dataset = dataset,
                                      .variables = {finder.lons.items[0], finder.lats.items[0]}};
    return file_grid_read_point(&station, owner, grid);
}
