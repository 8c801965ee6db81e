/* Chooses among the descriptions of a projection that a grid mapping has, and inverts it. */
#include "grid/create/projection.h"

#include "base/text.h"
#include "grid/cells/mesh.h"
#include "grid/create/crs_parameters.h"

/* Two descriptions are compared at the origin and this many metres to each side of it. */
static const double PROBE_DISTANCE = 1e6;

/* They agree within this many radians, about 2 m, which covers parameters stored as floats. */
static const double SAME_PLACE = 3e-7;

/* A round trip may miss by this many metres, as some of PROJ's inverses are approximate. */
static const double ROUND_TRIP_TOLERANCE = 100;

/* Units within this fraction of each other are the same: files call any country's foot "ft". */
static const double SAME_UNIT = 1e-5;

static ekman_status create_rotated(struct fault *problem, const attribute_list *mapping,
                                   const char *units, struct projection *projection)
{
    double meridian;
    TRY(crs_prime_meridian(problem, mapping, &meridian));
    TRY(attributes_check_numbers(problem, mapping, "grid_north_pole_longitude", 1, 1));
    TRY(attributes_check_numbers(problem, mapping, "grid_north_pole_latitude", 1, 1));
    TRY(attributes_check_numbers(problem, mapping, "north_pole_grid_longitude", 1, 1));
    double lon = attributes_number(mapping, "grid_north_pole_longitude", (double)NAN);
    const double lat = attributes_number(mapping, "grid_north_pole_latitude", (double)NAN);
    if (!mesh_is_position(lon, lat)) {
        return FAIL(
            problem, EKMAN_ERROR_INPUT,
            "the rotated pole needs grid_north_pole_longitude and grid_north_pole_latitude");
    }
    lon += meridian;
    projection->scale = crs_is_radians(units) ? TRIG_DEGREES : 1;
    projection->pole_lon = attributes_number(mapping, "north_pole_grid_longitude", 0);
    projection->axes[2] = trig_point(lon, lat);
    projection->axes[0] = trig_point(lon + 180, 90 - lat);
    projection->axes[1] = vector_cross(projection->axes[2], projection->axes[0]);
    return EKMAN_OK;
}

static void unrotate(const struct projection *projection, double *lon, double *lat)
{
    const vector on_map = trig_point(*lon - projection->pole_lon, *lat);
    const vector point = vector_add(vector_add(vector_scale(on_map.x, projection->axes[0]),
                                               vector_scale(on_map.y, projection->axes[1])),
                                    vector_scale(on_map.z, projection->axes[2]));
    *lon = trig_lon(point);
    *lat = trig_lat(point);
}

void projection_invert(const struct projection *projection, double *x, double *y, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        x[i] *= projection->scale;
        y[i] *= projection->scale;
        if (projection->crs == NULL) {
            unrotate(projection, &x[i], &y[i]);
        } else {
            crs_proj_to_lonlat(projection->crs, &x[i], &y[i]);
        }
    }
}

bool projection_is_on_earth(const struct projection *projection, double x, double y)
{
    const struct crs_proj *crs = projection->crs;
    if (crs == NULL || crs->unit.metres == 0) {
        return true;
    }
    double back_x = x;
    double back_y = y;
    projection_invert(projection, &back_x, &back_y, 1);
    crs_proj_to_map(crs, &back_x, &back_y);
    const double miss_x = projection->is_cylinder ? 0 : back_x - x * projection->scale;
    const double miss_y = back_y - y * projection->scale;
    return hypot(miss_x, miss_y) * crs->unit.metres <= ROUND_TRIP_TOLERANCE;
}

static bool has_upright_meridians(const struct crs_proj *crs)
{
    bool upright = true;
    for (int lon = -100; lon < 180; lon += 110) {
        double x[] = {lon, lon};
        double y[] = {10, 50};
        crs_proj_to_map(crs, &x[0], &y[0]);
        crs_proj_to_map(crs, &x[1], &y[1]);
        upright &= fabs(x[0] - x[1]) * crs->unit.metres <= ROUND_TRIP_TOLERANCE;
    }
    return upright;
}

static ekman_status find_scale(struct fault *problem, const struct crs_proj *crs, const char *units,
                               double *scale)
{
    const struct crs_unit unit = crs_parse_units(units);
    const double metres = unit.metres > 0 ? unit.metres : unit.radians * crs->satellite_height;
    *scale = crs_has_no_units(units) ? 1
             : crs->unit.metres > 0  ? metres / crs->unit.metres
                                     : unit.radians / crs->unit.radians;
    *scale = fabs(*scale - 1) < SAME_UNIT ? 1 : *scale;
    if (!(*scale > 0 && isfinite(*scale))) {
        return FAIL(problem, EKMAN_ERROR_INPUT, "the coordinates have the units '%.40s', but %s",
                    units,
                    crs->unit.metres > 0 ? "the projection needs lengths, such as m or km"
                                         : "the crs is one of longitudes and latitudes");
    }
    return EKMAN_OK;
}

static ekman_status create_from_text(struct arena *arena, struct fault *problem, const char *text,
                                     const char *units, struct projection *projection)
{
    struct crs_proj *crs;
    TRY(crs_proj_create(arena, problem, text, &crs));
    *projection = (struct projection){.crs = crs, .is_cylinder = has_upright_meridians(crs)};
    return find_scale(problem, crs, units, &projection->scale);
}

/* One description of a mapping's projection. It is usable if it has a name and no problem. */
struct candidate {
    const char *name;
    struct fault problem;
    struct projection projection;
};

static bool is_usable(const struct candidate *candidate)
{
    return candidate->name != NULL && candidate->problem.status == EKMAN_OK;
}

/* Passes on a failure, unless it is only the candidate's own problem. */
static ekman_status keep_problem(const struct candidate *candidate, ekman_status status)
{
    return status == candidate->problem.status ? EKMAN_OK : status;
}

static ekman_status create_from_parameters(struct arena *arena, const attribute_list *mapping,
                                           const char *units, struct candidate *candidate)
{
    candidate->name = attributes_text(mapping, "grid_mapping_name");
    if (crs_is_rotated_pole(mapping)) {
        return create_rotated(&candidate->problem, mapping, units, &candidate->projection);
    }
    struct crs_parameters parameters;
    TRY(crs_parameters_translate(arena, &candidate->problem, mapping, units, &parameters));
    if (parameters.definition == NULL) {
        candidate->name = NULL;
        return EKMAN_OK;
    }
    TRY(create_from_text(arena, &candidate->problem, parameters.definition, units,
                         &candidate->projection));
    return parameters.assumption != NULL
               ? text_append(arena, &candidate->projection.remark, "; %s", parameters.assumption)
               : EKMAN_OK;
}

static ekman_status create_from_definition(struct arena *arena, const attribute_list *mapping,
                                           const struct attribute *definition, const char *units,
                                           struct candidate *candidate)
{
    char *code = NULL;
    if (definition->count > 0) {
        TRY(text_append(arena, &code, "EPSG:%.0f", definition->numbers[0]));
    }
    candidate->name = definition->name;
    TRY(create_from_text(arena, &candidate->problem, code != NULL ? code : definition->text, units,
                         &candidate->projection));

    /* Beside a projection's name, such a definition is that of the datum. */
    const char *name = attributes_text(mapping, "grid_mapping_name");
    if (candidate->projection.crs->is_lonlat && name != NULL && crs_is_projection(mapping)) {
        return FAIL(&candidate->problem, EKMAN_ERROR_INPUT,
                    "the grid mapping is '%.60s', but its %s is no projection", name,
                    definition->name);
    }
    return EKMAN_OK;
}

/* Finds the first whole definition that is usable or, if none is, the problem with the first. */
static ekman_status choose_definition(struct arena *arena, const attribute_list *mapping,
                                      const char *units, struct candidate *chosen)
{
    for (int n = 0; crs_definition(mapping, n) != NULL && !is_usable(chosen); n++) {
        struct candidate next = {0};
        TRY(keep_problem(&next, create_from_definition(arena, mapping, crs_definition(mapping, n),
                                                       units, &next)));
        *chosen = n == 0 || is_usable(&next) ? next : *chosen;
    }
    return EKMAN_OK;
}

/* Compares CF's parameters with a whole definition, at points that depend on the mapping alone, so
 * that all ranks decide alike. */
static bool agree(const attribute_list *mapping, const struct projection *parameters,
                  const struct projection *whole)
{
    const double step = (parameters->crs != NULL ? PROBE_DISTANCE : 10) / parameters->scale;
    const double easting = attributes_number(mapping, "false_easting", 0);
    const double northing = attributes_number(mapping, "false_northing", 0);
    for (int probe = 0; probe < 9; probe++) {
        const int column = probe % 3 - 1;
        const int row = probe / 3 - 1;
        const double x = (isnan(easting) ? 0 : easting) + step * column;
        const double y = (isnan(northing) ? 0 : northing) + step * row;
        double lon[] = {x, x};
        double lat[] = {y, y};
        projection_invert(parameters, &lon[0], &lat[0], 1);
        projection_invert(whole, &lon[1], &lat[1], 1);
        if (isnan(lon[0]) || isnan(lon[1])
                ? isnan(lon[0]) != isnan(lon[1])
                : vector_distance(trig_point(lon[0], lat[0]), trig_point(lon[1], lat[1])) >
                      SAME_PLACE) {
            return false;
        }
    }
    return true;
}

static ekman_status reject_undefined(struct fault *fault, const attribute_list *mapping,
                                     const char *units)
{
    if (mapping->count == 0 && text_is_one_of(units, "degree degrees")) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "the axes are rotated, but the grid mapping that says where the pole is has "
                    "been lost; name the grid, or a file that has it, in --from");
    }
    const char *name = attributes_text(mapping, "grid_mapping_name");
    return FAIL(fault, EKMAN_ERROR_INPUT,
                "the coordinates are not longitudes and latitudes, and %s%s%s; give the "
                "projection in --crs, or in the crs of a <file> that is read, as EPSG:3413",
                name != NULL ? "the grid mapping '" : "nothing says what map they are on",
                name != NULL ? name : "", name != NULL ? "' is unknown" : "");
}

ekman_status projection_create(struct arena *arena, const attribute_list *mapping, const char *crs,
                               const char *units, struct projection *projection)
{
    struct fault *fault = arena_fault(arena);
    if (crs != NULL) {
        return create_from_text(arena, fault, crs, units, projection);
    }
    struct candidate cf = {0};
    struct candidate whole = {0};
    TRY(keep_problem(&cf, create_from_parameters(arena, mapping, units, &cf)));
    TRY(choose_definition(arena, mapping, units, &whole));
    if (!is_usable(&cf) && !is_usable(&whole)) {
        TRY(fault_copy(fault, &cf.problem));
        TRY(fault_copy(fault, &whole.problem));
        return reject_undefined(fault, mapping, units);
    }

    /* Where the two agree, complete parameters are used, so that a grid has the same bits, and fits
     * the same weights, whether or not a tool has added a whole definition to its file. */
    if (is_usable(&cf) && is_usable(&whole) && agree(mapping, &cf.projection, &whole.projection)) {
        *projection = cf.projection.remark == NULL ? cf.projection : whole.projection;
        return EKMAN_OK;
    }

    /* CF's parameters say all there is about a rotated pole, whereas the PROJ strings that go with
     * them are often written for the opposite direction. */
    const bool whole_wins = is_usable(&whole) && !(is_usable(&cf) && cf.projection.crs == NULL);
    *projection = whole_wins ? whole.projection : cf.projection;
    if (cf.name == NULL || whole.name == NULL) {
        return EKMAN_OK;
    }
    return text_append(arena, &projection->remark,
                       whole_wins          ? "; placed by %s, from which CF's parameters differ"
                       : is_usable(&whole) ? "; placed by CF's parameters, from which %s differs"
                                           : "; placed by CF's parameters, as %s cannot be used",
                       whole.name);
}
