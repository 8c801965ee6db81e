/* Writes the demo's input: a year of monthly sea surface temperature on a tripolar grid.
 *
 * As in NEMO's own output, the first and last columns repeat those at the other side, land is
 * missing, and the cells have centres but no corners.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ekman/ekman.h>
#include <netcdf.h>

#include "ocean.h"

enum {
    COLUMNS = 360,
    ROWS = 200,
    STORED_COLUMNS = COLUMNS + 2,
    STORED_CELLS = ROWS * STORED_COLUMNS,
    MONTHS = 12,
    MONTH_DAYS = 30
};

static const char GRID[] = "tripolar360x200";
static const float MISSING = 1e20F;

struct centres {
    double lon[ROWS * COLUMNS];
    double lat[ROWS * COLUMNS];
};

struct variables {
    int lon;
    int lat;
    int time;
    int time_bounds;
    int temperature;
};

_Noreturn static void give_up(const char *message)
{
    (void)fprintf(stderr, "demo_input: %s\n", message);
    exit(EXIT_FAILURE);
}

static void check(int result)
{
    if (result != NC_NOERR) {
        give_up(nc_strerror(result));
    }
}

static void find_centres(struct centres *centres)
{
    ekman_runtime *runtime = NULL;
    ekman_grid *grid = NULL;
    const ekman_status created = ekman_runtime_create_serial(&runtime);
    if (created != EKMAN_OK) {
        give_up(ekman_status_text(created));
    }
    if (ekman_grid_open(runtime, GRID, &grid) != EKMAN_OK ||
        ekman_grid_centres(grid, centres->lon, centres->lat) != EKMAN_OK) {
        give_up(ekman_runtime_message(runtime));
    }
    ekman_grid_destroy(&grid);
    ekman_runtime_destroy(&runtime);
}

/* The cell of the grid that a stored one is, or repeats. */
static int cell_of(int stored)
{
    return stored / STORED_COLUMNS * COLUMNS + (stored % STORED_COLUMNS + COLUMNS - 1) % COLUMNS;
}

static void put_text(int file, int variable, const char *name, const char *text)
{
    check(nc_put_att_text(file, variable, name, strlen(text), text));
}

static int define_variable(int file, const char *name, nc_type type, int rank,
                           const int *dimensions, const char *standard_name, const char *units)
{
    int variable;
    check(nc_def_var(file, name, type, rank, dimensions, &variable));
    check(nc_def_var_deflate(file, variable, 1, 1, 1));
    put_text(file, variable, "standard_name", standard_name);
    put_text(file, variable, "units", units);
    return variable;
}

static struct variables define(int file)
{
    int time;
    int y;
    int x;
    int ends;
    check(nc_def_dim(file, "time", NC_UNLIMITED, &time));
    check(nc_def_dim(file, "y", ROWS, &y));
    check(nc_def_dim(file, "x", STORED_COLUMNS, &x));
    check(nc_def_dim(file, "axis_nbounds", 2, &ends));
    put_text(file, NC_GLOBAL, "Conventions", "CF-1.8");
    put_text(file, NC_GLOBAL, "title", "Made-up sea surface temperature for Ekman's demo");

    const int field[] = {time, y, x};
    struct variables made;
    made.lon =
        define_variable(file, "nav_lon", NC_DOUBLE, 2, field + 1, "longitude", "degrees_east");
    made.lat =
        define_variable(file, "nav_lat", NC_DOUBLE, 2, field + 1, "latitude", "degrees_north");
    made.time = define_variable(file, "time", NC_DOUBLE, 1, field, "time", "days since 2000-01-01");
    put_text(file, made.time, "calendar", "360_day");
    put_text(file, made.time, "bounds", "time_bounds");
    check(nc_def_var(file, "time_bounds", NC_DOUBLE, 2, (const int[]){time, ends},
                     &made.time_bounds));

    made.temperature =
        define_variable(file, "tos", NC_FLOAT, 3, field, "sea_surface_temperature", "degC");
    put_text(file, made.temperature, "long_name", "Made-up sea surface temperature");
    put_text(file, made.temperature, "coordinates", "nav_lat nav_lon");
    put_text(file, made.temperature, "cell_methods", "time: mean");
    check(nc_def_var_fill(file, made.temperature, NC_FILL, &MISSING));
    check(nc_enddef(file));
    return made;
}

static void write_coordinate(int file, int variable, const double *values)
{
    static double stored[STORED_CELLS];
    for (int i = 0; i < STORED_CELLS; i++) {
        stored[i] = values[cell_of(i)];
    }
    check(nc_put_var_double(file, variable, stored));
}

static void write_month(int file, struct variables variables, const struct centres *centres,
                        int month)
{
    static float stored[STORED_CELLS];
    for (int i = 0; i < STORED_CELLS; i++) {
        const double lon = centres->lon[cell_of(i)];
        const double lat = centres->lat[cell_of(i)];
        stored[i] = ocean_is_land(lon, lat)
                        ? MISSING
                        : (float)ocean_temperature(lon, lat, (month + 0.5) / MONTHS);
    }

    const size_t start[] = {(size_t)month, 0, 0};
    const double bounds[] = {month * MONTH_DAYS, (month + 1) * MONTH_DAYS};
    const double middle = (bounds[0] + bounds[1]) / 2;
    check(nc_put_var1_double(file, variables.time, start, &middle));
    check(nc_put_vara_double(file, variables.time_bounds, start, (const size_t[]){1, 2}, bounds));
    check(nc_put_vara_float(file, variables.temperature, start,
                            (const size_t[]){1, ROWS, STORED_COLUMNS}, stored));
}

int main(int count, char **words)
{
    if (count != 2 || words[1][0] == '-') {
        (void)fputs("usage: demo_input OUT.nc\n", stderr);
        return 2;
    }
    static struct centres centres;
    find_centres(&centres);

    int file;
    check(nc_create(words[1], NC_NETCDF4 | NC_CLOBBER, &file));
    const struct variables variables = define(file);
    write_coordinate(file, variables.lon, centres.lon);
    write_coordinate(file, variables.lat, centres.lat);
    for (int month = 0; month < MONTHS; month++) {
        write_month(file, variables, &centres, month);
    }
    check(nc_close(file));
    return EXIT_SUCCESS;
}
