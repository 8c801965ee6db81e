/* Matches a name against a table of patterns, and makes the grid that it stands for. */
#include "grid/create/from_name.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "grid/cells/gauss.h"
#include "grid/create/analytic.h"
#include "grid/create/finish.h"

enum family {
    REGULAR,
    GLOBAL,
    GAUSSIAN,
    QUADRATIC,
    LINEAR,
    OCTAHEDRAL,
    ZOOM_NESTED,
    ZOOM_RING,
    NSIDE_NESTED,
    NSIDE_RING,
    POINT,
    CUBED_SPHERE,
    ICOSAHEDRAL,
    TRIPOLAR,
};

/* In a pattern, # is a whole number and * any number. Letters match in either case. */
static const struct {
    const char *pattern;
    enum family family;
} NAMES[] = {
    {"r#x#", REGULAR},          {"global_*", GLOBAL},     {"n#", GAUSSIAN},
    {"f#", GAUSSIAN},           {"t#grid", QUADRATIC},    {"tl#grid", LINEAR},
    {"o#", OCTAHEDRAL},         {"hpz#", ZOOM_NESTED},    {"hpz#_nested", ZOOM_NESTED},
    {"hpz#_ring", ZOOM_RING},   {"hp#", NSIDE_NESTED},    {"hp#_nested", NSIDE_NESTED},
    {"hp#_nest", NSIDE_NESTED}, {"hp#_ring", NSIDE_RING}, {"lon=*_lat=*", POINT},
    {"lon=*/lat=*", POINT},     {"c#", CUBED_SPHERE},     {"ico#", ICOSAHEDRAL},
    {"tripolar#x#", TRIPOLAR},
};

/* Makes an axis of cells of `span` / `steps` degrees, from the centre `first` on. */
static ekman_status even_axis(struct arena *arena, int64_t count, double first, double span,
                              int64_t steps, struct given_axis *axis)
{
    if (count > LONLAT_AXIS_MAX_CELLS) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT,
                    "an axis of more than %d cells is past the limit", LONLAT_AXIS_MAX_CELLS);
    }
    double *centres;
    double *bounds;
    TRY(ALLOCATE(arena, centres, count));
    TRY(ALLOCATE(arena, bounds, 2 * count));

    /* Dividing whole numbers of half steps last gives the nearest doubles, as for 0.1 degrees. */
    const double halves = 2 * (double)steps;
    const double start = rint(first * halves);
    for (int64_t i = 0; i < count; i++) {
        centres[i] = (start + 2 * (double)i * span) / halves;
        bounds[2 * i] = (start + (2 * (double)i - 1) * span) / halves;
        bounds[2 * i + 1] = (start + (2 * (double)i + 1) * span) / halves;
    }
    *axis = (struct given_axis){count, centres, bounds};
    return EKMAN_OK;
}

static ekman_status even_axes(struct arena *arena, int64_t columns, int64_t rows, double first_lon,
                              bool rows_on_poles, struct given_axis axes[2])
{
    const int64_t steps = rows_on_poles ? rows - 1 : rows;
    TRY(even_axis(arena, columns, first_lon, 360, columns, &axes[0]));
    return even_axis(arena, rows, rows_on_poles ? -90 : -90 + 90 / (double)rows, 180, steps,
                     &axes[1]);
}

static ekman_status global_axes(struct arena *arena, double degrees, struct given_axis axes[2])
{
    const double rows = degrees > 0 ? MIN(180 / degrees, 1e15) : 0;
    if (rows < 0.99 || fabs(rows - rint(rows)) > 1e-3 * rows) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "cells of %g degrees do not fit the globe; give their numbers, as in r360x180",
                    degrees);
    }
    return even_axes(arena, 2 * llrint(rows), llrint(rows), -180 + 90 / rint(rows), false, axes);
}

ekman_status grid_gaussian_axis(struct arena *arena, int64_t count, struct given_axis *axis)
{
    if (count < 1 || count > GAUSS_MAX_ROWS) {
        return FAIL(arena_fault(arena), count < 1 ? EKMAN_ERROR_INPUT : EKMAN_ERROR_LIMIT,
                    "a Gaussian grid has from 1 to %d rows", GAUSS_MAX_ROWS);
    }
    double *centres;
    double *edges;
    double *bounds;
    TRY(ALLOCATE(arena, centres, count));
    TRY(ALLOCATE(arena, edges, count + 1));
    TRY(ALLOCATE(arena, bounds, 2 * count));
    gauss_latitudes((int32_t)count, centres, edges);
    for (int64_t k = 0; k < 2 * count; k++) {
        bounds[k] = edges[(k + 1) / 2];
    }
    *axis = (struct given_axis){count, centres, bounds};
    return EKMAN_OK;
}

/* The rows of the grid on which a spectral model multiplies `order` - 1 fields without aliasing. */
static int64_t spectral_rows(int64_t truncation, int order)
{
    const int64_t min_rows = (order * MIN(truncation, GAUSS_MAX_ROWS + 1) + 2) / 2;
    return min_rows + min_rows % 2;
}

static ekman_status create_octahedral(ekman_runtime *runtime, struct arena *owner, int64_t half,
                                      ekman_grid **grid)
{
    struct given_axis lat;
    double *lengths;
    TRY(grid_gaussian_axis(runtime->scratch, 2 * half, &lat));
    TRY(ALLOCATE(runtime->scratch, lengths, 2 * half));
    for (int64_t row = 0; row < half; row++) {
        lengths[row] = lengths[2 * half - 1 - row] = 20 + 4 * (double)row;
    }
    return grid_create_reduced(runtime, owner, lat, lengths, grid);
}

static ekman_status create(ekman_runtime *runtime, struct arena *owner, enum family family,
                           const double numbers[2], ekman_grid **grid)
{
    /* Numbers past every limit are all alike, and need not overflow. */
    const int64_t n = (int64_t)CLAMP(numbers[0], 0, 1e15);
    const int64_t m = (int64_t)CLAMP(numbers[1], 0, 1e15);
    struct given_axis axes[] = {{1, &numbers[0], NULL}, {1, &numbers[1], NULL}};
    switch (family) {
    case OCTAHEDRAL:
        return create_octahedral(runtime, owner, n, grid);
    case ZOOM_NESTED:
    case ZOOM_RING:
        return grid_create_healpix(
            runtime, owner, (struct healpix){(int64_t)1 << MIN(n, 40), family == ZOOM_NESTED},
            grid);
    case NSIDE_NESTED:
    case NSIDE_RING:
        return grid_create_healpix(runtime, owner, (struct healpix){n, family == NSIDE_NESTED},
                                   grid);
    case CUBED_SPHERE:
        return analytic_cubed_sphere(runtime, owner, n, grid);
    case ICOSAHEDRAL:
        return analytic_icosahedral(runtime, owner, n, grid);
    case TRIPOLAR:
        return analytic_tripolar(runtime, owner, n, m, grid);
    case REGULAR:
        TRY(even_axes(runtime->scratch, n, m, 0, m > 1 && m % 2 == 1, axes));
        break;
    case GLOBAL:
        TRY(global_axes(runtime->scratch, numbers[0], axes));
        break;
    case GAUSSIAN:
    case QUADRATIC:
    case LINEAR: {
        const int64_t rows =
            family == GAUSSIAN ? 2 * n : spectral_rows(n, family == LINEAR ? 2 : 3);
        TRY(grid_gaussian_axis(runtime->scratch, rows, &axes[1]));
        TRY(even_axis(runtime->scratch, 2 * rows, 0, 360, 2 * rows, &axes[0]));
        break;
    }
    case POINT:
        break;
    }
    return grid_create_on_axes(runtime, owner, NULL, axes[0], axes[1], grid);
}

static bool matches(const char *name, const char *pattern, double *numbers)
{
    for (; *pattern != '\0'; pattern++) {
        if (*pattern != '#' && *pattern != '*') {
            if (tolower((unsigned char)*name++) != *pattern) {
                return false;
            }
            continue;
        }
        char digits[64] = "";
        const size_t length = strspn(name, *pattern == '#' ? "0123456789" : "0123456789.+-");
        memcpy(digits, name, MIN(length, sizeof digits - 1));
        if (!text_to_number(digits, numbers++)) {
            return false;
        }
        name += length;
    }
    return *name == '\0';
}

ekman_status grid_from_name(ekman_runtime *runtime, struct arena *owner, const char *name,
                            ekman_grid **grid)
{
    double numbers[2] = {0, 0};
    *grid = NULL;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (matches(name, NAMES[i].pattern, numbers)) {
            return create(runtime, owner, NAMES[i].family, numbers, grid);
        }
    }
    return EKMAN_OK;
}
