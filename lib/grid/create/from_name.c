/* A table of patterns, and the grid that each stands for. */
#include "grid/create/from_name.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "grid/cells/gauss.h"
#include "grid/create/analytic.h"
#include "grid/create/finish.h"
#include "grid/create/healpix.h"

struct request {
    ekman_runtime *runtime;
    struct arena *owner;
    double numbers[2];
    ekman_grid **grid;
};

/* Numbers past every limit are all alike, and need not overflow. */
static int64_t whole(const struct request *request, int which)
{
    return (int64_t)MIN(request->numbers[which], 1e15);
}

/* Cells of `span` / `steps` degrees, from the centre `first`. */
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

    /* Whole numbers of half steps are divided last, so that 0.1 degrees gives the nearest doubles.
     */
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

static ekman_status create_even(const struct request *request, int64_t columns, int64_t rows,
                                double first_lon, bool rows_on_poles)
{
    struct arena *scratch = request->runtime->scratch;
    const int64_t steps = rows_on_poles ? rows - 1 : rows;
    struct given_axis lon;
    struct given_axis lat;
    TRY(even_axis(scratch, columns, first_lon, 360, columns, &lon));
    TRY(even_axis(scratch, rows, rows_on_poles ? -90 : -90 + 90 / (double)rows, 180, steps, &lat));
    return grid_create_on_axes(request->runtime, request->owner, NULL, lon, lat, request->grid);
}

static ekman_status regular(const struct request *request)
{
    const int64_t rows = whole(request, 1);
    return create_even(request, whole(request, 0), rows, 0, rows > 1 && rows % 2 == 1);
}

static ekman_status global(const struct request *request)
{
    const double rows = request->numbers[0] > 0 ? MIN(180 / request->numbers[0], 1e15) : 0;
    if (rows < 0.99 || fabs(rows - rint(rows)) > 1e-3 * rows) {
        return FAIL(&request->runtime->fault, EKMAN_ERROR_INPUT,
                    "cells of %g degrees do not fit the globe; give their numbers, as in r360x180",
                    request->numbers[0]);
    }
    return create_even(request, 2 * llrint(rows), llrint(rows), -180 + 90 / rint(rows), false);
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

static ekman_status create_gaussian(const struct request *request, int64_t columns, int64_t rows)
{
    struct given_axis lon;
    struct given_axis lat;
    TRY(grid_gaussian_axis(request->runtime->scratch, rows, &lat));
    TRY(even_axis(request->runtime->scratch, columns, 0, 360, columns, &lon));
    return grid_create_on_axes(request->runtime, request->owner, NULL, lon, lat, request->grid);
}

static ekman_status gaussian(const struct request *request)
{
    return create_gaussian(request, 4 * whole(request, 0), 2 * whole(request, 0));
}

/* The grid on which a spectral model multiplies `order` - 1 fields without aliasing. */
static ekman_status create_spectral(const struct request *request, int order)
{
    const int64_t min_rows = (order * MIN(whole(request, 0), GAUSS_MAX_ROWS + 1) + 2) / 2;
    const int64_t rows = min_rows + min_rows % 2;
    return create_gaussian(request, 2 * rows, rows);
}

static ekman_status quadratic(const struct request *request)
{
    return create_spectral(request, 3);
}

static ekman_status linear(const struct request *request)
{
    return create_spectral(request, 2);
}

static ekman_status octahedral(const struct request *request)
{
    struct arena *scratch = request->runtime->scratch;
    const int64_t half = whole(request, 0);
    struct given_axis lat;
    double *lengths;
    TRY(grid_gaussian_axis(scratch, 2 * half, &lat));
    TRY(ALLOCATE(scratch, lengths, 2 * half));
    for (int64_t row = 0; row < half; row++) {
        lengths[row] = lengths[2 * half - 1 - row] = 20 + 4 * (double)row;
    }
    return grid_create_reduced(request->runtime, request->owner, lat, lengths, request->grid);
}

static ekman_status create_healpix(const struct request *request, bool by_zoom, bool nested)
{
    const int64_t nside = by_zoom ? (int64_t)1 << MIN(whole(request, 0), 40) : whole(request, 0);
    return healpix_create(request->runtime, request->owner, (struct healpix){nside, nested},
                          request->grid);
}

static ekman_status zoom_nested(const struct request *request)
{
    return create_healpix(request, true, true);
}

static ekman_status zoom_ring(const struct request *request)
{
    return create_healpix(request, true, false);
}

static ekman_status nside_nested(const struct request *request)
{
    return create_healpix(request, false, true);
}

static ekman_status nside_ring(const struct request *request)
{
    return create_healpix(request, false, false);
}

static ekman_status point(const struct request *request)
{
    return grid_create_on_axes(request->runtime, request->owner, NULL,
                               (struct given_axis){1, &request->numbers[0], NULL},
                               (struct given_axis){1, &request->numbers[1], NULL}, request->grid);
}

static ekman_status cubed_sphere(const struct request *request)
{
    return analytic_cubed_sphere(request->runtime, request->owner, whole(request, 0),
                                 request->grid);
}

static ekman_status icosahedral(const struct request *request)
{
    return analytic_icosahedral(request->runtime, request->owner, whole(request, 0), request->grid);
}

static ekman_status tripolar(const struct request *request)
{
    return analytic_tripolar(request->runtime, request->owner, whole(request, 0), whole(request, 1),
                             request->grid);
}

/* In a pattern, # is a whole number and * any number. Letters match in either case. */
static const struct {
    const char *pattern;
    ekman_status (*create)(const struct request *request);
} NAMES[] = {
    {"r#x#", regular},          {"global_*", global},     {"n#", gaussian},
    {"f#", gaussian},           {"t#grid", quadratic},    {"tl#grid", linear},
    {"o#", octahedral},         {"hpz#", zoom_nested},    {"hpz#_nested", zoom_nested},
    {"hpz#_ring", zoom_ring},   {"hp#", nside_nested},    {"hp#_nested", nside_nested},
    {"hp#_nest", nside_nested}, {"hp#_ring", nside_ring}, {"lon=*_lat=*", point},
    {"lon=*/lat=*", point},     {"c#", cubed_sphere},     {"ico#", icosahedral},
    {"tripolar#x#", tripolar},
};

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
    struct request request = {.runtime = runtime, .owner = owner, .grid = grid};
    *grid = NULL;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (matches(name, NAMES[i].pattern, request.numbers)) {
            return NAMES[i].create(&request);
        }
    }
    return EKMAN_OK;
}
