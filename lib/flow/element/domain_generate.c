/* Computes the evenly spaced axes of a <generate_rectilinear_domain>. */
#include <stdio.h>

#include "flow/element/domain.h"

/* Rounding may take a latitude this many degrees past a pole, or longitudes past a span of 360. */
static const double ROUNDING = 1e-9;

/* One end of an axis: its outer centre and its outer bound, each NaN if it is not given. */
struct end {
    double centre;
    double bound;
};

static struct end read_end(const struct config_node *generator, const char *axis, const char *side)
{
    char centre[32];
    char bound[32];
    (void)snprintf(centre, sizeof centre, "%s_%s", axis, side);
    (void)snprintf(bound, sizeof bound, "bounds_%s_%s", axis, side);
    return (struct end){config_number(generator, centre, (double)NAN),
                        config_number(generator, bound, (double)NAN)};
}

/* Unless both ends are given, cells are as wide as they would be to cover the globe. */
static double find_width(struct end first, struct end last, double count, double globe)
{
    const double widths[] = {
        (last.bound - first.bound) / count, (last.centre - first.centre) / (count - 1),
        (last.bound - first.centre) / (count - 0.5), (last.centre - first.bound) / (count - 0.5)};
    for (size_t k = 0; k < COUNT_OF(widths); k++) {
        if (isfinite(widths[k])) {
            return widths[k];
        }
    }
    return globe / count;
}

static double first_known(double a, double b, double c)
{
    return !isnan(a) ? a : !isnan(b) ? b : c;
}

static ekman_status generate_axis(struct arena *arena, const struct config_node *generator,
                                  bool is_lon, int64_t count, const double **values,
                                  const double **edges)
{
    const char *name = is_lon ? "lon" : "lat";
    struct end first = read_end(generator, name, "start");
    struct end last = read_end(generator, name, "end");
    const double n = (double)count;
    const double width = find_width(first, last, n, is_lon ? 360 : 180);
    const double from_last =
        first_known(last.bound - n * width, last.centre - (n - 0.5) * width, is_lon ? 0 : -90);
    first.bound = first_known(first.bound, first.centre - width / 2, from_last);
    first.centre = first_known(first.centre, first.bound + width / 2, 0);
    last.bound = first_known(last.bound, last.centre + width / 2, first.bound + n * width);
    last.centre = count > 1 ? first_known(last.centre, last.bound - width / 2, 0) : first.centre;

    const double excess = is_lon ? fabs(last.centre - first.centre) - 360
                                 : MAX(fabs(first.centre), fabs(last.centre)) - 90;
    if (width == 0 || excess > ROUNDING) {
        return CONFIG_FAIL(generator, generator->place,
                           "<generate_rectilinear_domain> would put its %s from %g to %g",
                           is_lon ? "longitudes" : "latitudes", first.centre, last.centre);
    }

    double *centres;
    double *bounds;
    TRY(ALLOCATE(arena, centres, count));
    TRY(ALLOCATE(arena, bounds, 2 * count));
    const double step = count > 1 ? (last.centre - first.centre) / (n - 1) : 0;
    const double limit = is_lon ? (double)INFINITY : 90;
    for (int64_t i = 0; i < count; i++) {
        const double centre = i + 1 < count ? first.centre + (double)i * step : last.centre;
        centres[i] = CLAMP(centre, -limit, limit);
        const double before = i > 0 ? (centres[i - 1] + centres[i]) / 2 : first.bound;
        bounds[2 * i] = CLAMP(before, -limit, limit);
    }
    for (int64_t i = 0; i < count; i++) {
        bounds[2 * i + 1] = i + 1 < count ? bounds[2 * i + 2] : CLAMP(last.bound, -limit, limit);
    }
    *values = centres;
    *edges = bounds;
    return EKMAN_OK;
}

ekman_status domain_generate_axes(struct arena *arena, struct element *domain,
                                  const struct config_node *generator)
{
    struct domain *axes = &domain->domain;
    axes->has_centres = true;
    TRY(generate_axis(arena, generator, true, axes->ni, &axes->lon, &domain->edges[0]));
    return generate_axis(arena, generator, false, axes->nj, &axes->lat, &domain->edges[1]);
}
