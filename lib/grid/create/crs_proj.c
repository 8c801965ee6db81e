/* Has PROJ read a definition, and convert between a map and the longitudes and latitudes of the
 * map's own datum. That needs no shift grids, and so no network. */
#include "grid/create/crs_proj.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "sphere/trig.h"

#ifdef EKMAN_HAVE_PROJ
#include <proj.h>

/* WKT has the size of a degree to as few as 9 digits, so a unit this close to it is a degree. */
static const double SAME_UNIT = 1e-7;

static PJ_CONTEXT *create_context(void)
{
    PJ_CONTEXT *context = proj_context_create();
    if (context != NULL) {
        proj_log_level(context, PJ_LOG_NONE);
        proj_context_set_enable_network(context, 0);
        proj_context_use_proj4_init_rules(context, 1);
    }
    return context;
}

static void destroy(void *subject)
{
    const struct crs_proj *crs = subject;
    proj_destroy(crs->transformation);
    proj_context_destroy(crs->context);
}

/* Takes `system`, and returns it without its vertical part and its shift to another datum. */
static PJ *keep_horizontal(PJ_CONTEXT *context, PJ *system)
{
    while (system != NULL && (proj_get_type(system) == PJ_TYPE_COMPOUND_CRS ||
                              proj_get_type(system) == PJ_TYPE_BOUND_CRS)) {
        PJ *part = proj_get_type(system) == PJ_TYPE_BOUND_CRS
                       ? proj_get_source_crs(context, system)
                       : proj_crs_get_sub_crs(context, system, 0);
        proj_destroy(system);
        system = part;
    }
    return system;
}

static bool is_geographic(const PJ *system)
{
    return proj_get_type(system) == PJ_TYPE_GEOGRAPHIC_2D_CRS ||
           proj_get_type(system) == PJ_TYPE_GEOGRAPHIC_3D_CRS;
}

/* Returns the metres or the radians in the unit of a system's first axis, or 0. */
static double unit_of(PJ_CONTEXT *context, const PJ *system)
{
    double size = 0;
    PJ *axes = proj_crs_get_coordinate_system(context, system);
    if (axes != NULL) {
        proj_cs_get_axis_info(context, axes, 0, NULL, NULL, NULL, &size, NULL, NULL, NULL);
    }
    proj_destroy(axes);
    return size;
}

/* Takes a prime meridian, and returns its degrees east of Greenwich, or NaN if it is null. */
static double take_longitude(PJ_CONTEXT *context, PJ *meridian)
{
    double lon = (double)NAN;
    double radians = 0;
    if (meridian != NULL) {
        proj_prime_meridian_get_parameters(context, meridian, &lon, &radians, NULL);
    }
    proj_destroy(meridian);
    return lon * radians * TRIG_DEGREES;
}

static void describe_method(PJ_CONTEXT *context, const PJ *map, struct crs_proj *crs)
{
    static const char *const DISCS[] = {"+proj=geos *", "+proj=ortho *", "+proj=nsper *",
                                        "+proj=laea *"};
    const char *words = proj_as_proj_string(context, map, PJ_PROJ_5, NULL);
    const char *height = words != NULL ? strstr(words, "+h=") : NULL;
    double metres;
    crs->satellite_height =
        height != NULL && text_scan_number(height + 3, "eE", &metres) > 0 ? metres : 0;
    crs->is_disc = text_matches_any(words, DISCS, COUNT_OF(DISCS), 0);
}

/* Leaves the transformation null if the system is neither a map nor longitudes and latitudes. */
static void describe(PJ *map, struct crs_proj *crs)
{
    /* A projection or a rotated pole is derived from a source, which is the globe. */
    PJ_CONTEXT *context = crs->context;
    PJ *source = proj_get_source_crs(context, map);
    const PJ *globe = source != NULL ? source : map;
    if (is_geographic(globe)) {
        PJ *between = proj_create_crs_to_crs_from_pj(context, map, globe, NULL, NULL);
        crs->transformation =
            between != NULL ? proj_normalize_for_visualization(context, between) : NULL;
        proj_destroy(between);

        const double degrees = unit_of(context, globe) * TRIG_DEGREES;
        crs->degrees = fabs(degrees - 1) < SAME_UNIT ? 1 : degrees;
        crs->prime_meridian = take_longitude(context, proj_get_prime_meridian(context, globe));
        crs->is_lonlat = source == NULL;
        describe_method(context, map, crs);
        *(is_geographic(map) ? &crs->unit.radians : &crs->unit.metres) = unit_of(context, map);
    }
    proj_destroy(source);
}

ekman_status crs_proj_create(struct arena *arena, struct fault *problem, const char *definition,
                             struct crs_proj **crs)
{
    TRY(ALLOCATE_ZEROED(arena, *crs, 1));
    PJ_CONTEXT *context = (*crs)->context = create_context();
    if (context == NULL) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_MEMORY, "there is no memory for PROJ");
    }
    TRY(arena_defer(arena, destroy, *crs));

    /* A PROJ string means an operation unless it says otherwise. */
    const bool is_string = strchr(definition, '=') != NULL && strpbrk(definition, "[{") == NULL;
    char *text = NULL;
    TRY(text_append(arena, &text, "%s%s", definition, is_string ? " +type=crs" : ""));
    PJ *map = keep_horizontal(context, proj_create(context, text));
    if (map != NULL && proj_is_crs(map)) {
        describe(map, *crs);
    }
    proj_destroy(map);
    if ((*crs)->transformation == NULL) {
        return FAIL(problem, EKMAN_ERROR_INPUT, "PROJ cannot use the projection '%.300s'",
                    definition);
    }
    return EKMAN_OK;
}

static void transform(const struct crs_proj *crs, PJ_DIRECTION direction, double *x, double *y)
{
    const PJ_XY result = proj_trans(crs->transformation, direction, proj_coord(*x, *y, 0, 0)).xy;
    const bool valid = isfinite(result.x) && isfinite(result.y);
    *x = valid ? result.x : (double)NAN;
    *y = valid ? result.y : (double)NAN;
}

void crs_proj_to_lonlat(const struct crs_proj *crs, double *x, double *y)
{
    transform(crs, PJ_FWD, x, y);
    *x *= crs->degrees;
    *y *= crs->degrees;

    /* Adding 0 would change the sign of a zero, and so the fingerprint of a grid. */
    *x = crs->prime_meridian != 0 ? *x + crs->prime_meridian : *x;
}

void crs_proj_to_map(const struct crs_proj *crs, double *lon, double *lat)
{
    *lon = (*lon - crs->prime_meridian) / crs->degrees;
    *lat /= crs->degrees;
    transform(crs, PJ_INV, lon, lat);
}

static PJ *find_by_name(PJ_CONTEXT *context, PJ_TYPE type, const char *name)
{
    PJ_OBJ_LIST *list =
        context != NULL ? proj_create_from_name(context, NULL, name, &type, 1, 0, 1, NULL) : NULL;
    PJ *found =
        list != NULL && proj_list_get_count(list) > 0 ? proj_list_get(context, list, 0) : NULL;
    proj_list_destroy(list);
    return found;
}

void crs_proj_find_ellipsoid(const char *name, double *major, double *minor)
{
    PJ_CONTEXT *context = create_context();
    PJ *ellipsoid = find_by_name(context, PJ_TYPE_ELLIPSOID, name);
    *major = *minor = (double)NAN;
    if (ellipsoid != NULL) {
        proj_ellipsoid_get_parameters(context, ellipsoid, major, minor, NULL, NULL);
    }
    proj_destroy(ellipsoid);
    proj_context_destroy(context);
}

double crs_proj_find_prime_meridian(const char *name)
{
    PJ_CONTEXT *context = create_context();
    const double lon = take_longitude(context, find_by_name(context, PJ_TYPE_PRIME_MERIDIAN, name));
    proj_context_destroy(context);
    return lon;
}
#else
ekman_status crs_proj_create(struct arena *arena, struct fault *problem, const char *definition,
                             struct crs_proj **crs)
{
    (void)arena;
    *crs = NULL;
    return FAIL(problem, EKMAN_ERROR_INPUT,
                "the projection '%.300s' needs PROJ, and Ekman was built without it; give a grid "
                "with longitudes and latitudes in --from",
                definition);
}

void crs_proj_to_lonlat(const struct crs_proj *crs, double *x, double *y)
{
    (void)crs;
    *x = *y = (double)NAN;
}

void crs_proj_to_map(const struct crs_proj *crs, double *lon, double *lat)
{
    (void)crs;
    *lon = *lat = (double)NAN;
}

void crs_proj_find_ellipsoid(const char *name, double *major, double *minor)
{
    (void)name;
    *major = *minor = (double)NAN;
}

double crs_proj_find_prime_meridian(const char *name)
{
    (void)name;
    return (double)NAN;
}
#endif
