/* Turns a file from `ekman grid` into an input for the benchmarks, by adding a field of floats `f`.
 * It is smooth, with noise in the low bits, so that it compresses as model output does. That of an
 * ocean is deflated, and has more land at each level.
 *
 * Usage: bench_fields atmosphere | ocean FILE STEPS LEVELS */
#include <math.h>
#include <netcdf.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

enum {
    TIME,
    LEVEL,
    ROW,
    COLUMN,
    RANK
};

static const float LAND = 1e20F;

static void check(int result)
{
    measure_require(result == NC_NOERR, nc_strerror(result));
}

static int add_axis(int file, const char *name, size_t length, const char *units, bool is_record)
{
    int dimension;
    int variable;
    check(nc_def_dim(file, name, is_record ? NC_UNLIMITED : length, &dimension));
    check(nc_def_var(file, name, NC_DOUBLE, 1, &dimension, &variable));
    check(nc_put_att_text(file, variable, "units", strlen(units), units));
    check(nc_put_att_text(file, variable, "axis", 1, is_record ? "T" : "Z"));
    for (size_t i = 0; i < length; i++) {
        check(nc_put_var1_double(file, variable, &i, &(double){(double)i}));
    }
    return dimension;
}

/* Gives the lengths of the rows and columns too. */
static int add_field(int file, bool is_ocean, size_t lengths[RANK])
{
    int area;
    int rank;
    int dimensions[RANK];
    check(nc_inq_varid(file, "cell_area", &area));
    check(nc_inq_varndims(file, area, &rank));
    measure_require(rank == 2, "the grid must have rows and columns");
    check(nc_inq_vardimid(file, area, &dimensions[ROW]));
    check(nc_inq_dimlen(file, dimensions[ROW], &lengths[ROW]));
    check(nc_inq_dimlen(file, dimensions[COLUMN], &lengths[COLUMN]));
    dimensions[TIME] = add_axis(file, "time", lengths[TIME], "days since 2000-01-01", true);
    dimensions[LEVEL] = add_axis(file, "level", lengths[LEVEL], "m", false);

    int field;
    check(nc_def_var(file, "f", NC_FLOAT, RANK, dimensions, &field));
    check(nc_def_var_chunking(file, field, NC_CHUNKED,
                              (const size_t[]){1, 1, lengths[ROW], lengths[COLUMN]}));
    if (nc_inq_attid(file, area, "coordinates", NULL) == NC_NOERR) {
        check(nc_copy_att(file, area, "coordinates", file, field));
    }
    if (is_ocean) {
        check(nc_def_var_deflate(file, field, true, true, 1));
        check(nc_def_var_fill(file, field, NC_FILL, &LAND));
    }
    return field;
}

/* Cells whose floor is higher than `depth` are land. */
static void fill_slice(const size_t lengths[RANK], float depth, uint64_t *seed, float *values)
{
    for (size_t row = 0; row < lengths[ROW]; row++) {
        const float across = cosf(6.28F * (float)row / (float)lengths[ROW]);
        for (size_t column = 0; column < lengths[COLUMN]; column++) {
            const float floor = across * sinf(18.85F * (float)column / (float)lengths[COLUMN]);
            *seed = *seed * 6364136223846793005U + 1;
            *values++ = floor > depth ? LAND : 2 + floor + (float)(*seed >> 40) * 0x1p-29F;
        }
    }
}

int main(int count, char **words)
{
    measure_require(count == 5, "usage: bench_fields atmosphere | ocean FILE STEPS LEVELS");
    const bool is_ocean = strcmp(words[1], "ocean") == 0;
    size_t lengths[RANK] = {strtoul(words[3], NULL, 10), strtoul(words[4], NULL, 10)};
    int file;
    check(nc_open(words[2], NC_WRITE, &file));
    const int field = add_field(file, is_ocean, lengths);

    float *values = malloc(lengths[ROW] * lengths[COLUMN] * sizeof *values);
    measure_require(values != NULL, "out of memory");
    uint64_t seed = 1;
    for (size_t step = 0; step < lengths[TIME]; step++) {
        for (size_t level = 0; level < lengths[LEVEL]; level++) {
            const float depth = is_ocean ? 0.4F - (float)level / (float)lengths[LEVEL] : 2;
            fill_slice(lengths, depth, &seed, values);
            check(nc_put_vara_float(file, field, (const size_t[]){step, level, 0, 0},
                                    (const size_t[]){1, 1, lengths[ROW], lengths[COLUMN]}, values));
        }
    }
    free(values);
    check(nc_close(file));
    return EXIT_SUCCESS;
}
