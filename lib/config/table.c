/* The elements and attributes of XIOS 2 and 3, and Ekman's own. */
#include "config/table.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define TEXT .type = CONFIG_TEXT
#define INTEGER .type = CONFIG_INTEGER
#define NUMBER .type = CONFIG_NUMBER
#define BOOLEAN .type = CONFIG_BOOLEAN
#define DURATION .type = CONFIG_DURATION
#define DATE .type = CONFIG_DATE
#define ONE_OF(words) .type = CONFIG_ENUMERATION, .choices = (words)
#define BETWEEN(low, high) INTEGER, .min = (low), .max = (high)
#define COUNT BETWEEN(0, INT_MAX)
#define PRECISION INTEGER, .choices = "2 4 8"

#define HINT .support = CONFIG_HINT
#define UNSUPPORTED .support = CONFIG_UNSUPPORTED

static const char CALENDARS[] = "Gregorian Julian NoLeap AllLeap D360 standard proleptic_gregorian "
                                "365_day all_leap 366_day 360_day user_defined";
static const char REDUCTIONS[] = "min max sum average";

static const struct config_attribute NONE[] = {{0}};

/* The first four belong to the calendar. XIOS 1 had them on the context. */
static const struct config_attribute CONTEXT[] = {
    {"calendar_type", ONE_OF(CALENDARS), .unsupported_choices = "user_defined"},
    {"start_date", DATE},
    {"time_origin", DATE},
    {"timestep", DURATION},
    {"attached_mode", BOOLEAN, HINT},
    {"default_gatherer", TEXT, HINT},
    {"default_pool", TEXT, HINT},
    {"default_pool_gatherer", TEXT, HINT},
    {"default_pool_reader", TEXT, HINT},
    {"default_pool_writer", TEXT, HINT},
    {"default_reader", TEXT, HINT},
    {"default_using_server2", BOOLEAN, HINT},
    {"default_writer", TEXT, HINT},
    {"output_dir", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute CALENDAR[] = {
    {"type", ONE_OF(CALENDARS), .unsupported_choices = "user_defined"},
    {"start_date", DATE},
    {"time_origin", DATE},
    {"timestep", DURATION},
    {"comment", TEXT},
    {"day_length", INTEGER, UNSUPPORTED},
    {"month_lengths", INTEGER, .rank = 1, UNSUPPORTED},
    {"year_length", INTEGER, UNSUPPORTED},
    {"leap_year_month", INTEGER, UNSUPPORTED},
    {"leap_year_drift", NUMBER, UNSUPPORTED},
    {"leap_year_drift_offset", NUMBER, UNSUPPORTED},
    {0},
};

static const struct config_attribute FIELD[] = {
    {"name", TEXT},
    {"long_name", TEXT},
    {"standard_name", TEXT},
    {"unit", TEXT},
    {"comment", TEXT},
    {"operation", ONE_OF("instant once average accumulate minimum maximum")},
    {"freq_op", DURATION},
    {"freq_offset", DURATION},
    {"level", INTEGER},
    {"enabled", BOOLEAN},
    {"prec", PRECISION},
    {"default_value", NUMBER, .may_be_nan = true},
    {"detect_missing_value", BOOLEAN},
    {"add_offset", NUMBER},
    {"scale_factor", NUMBER},
    {"valid_min", NUMBER},
    {"valid_max", NUMBER},
    {"compression_level", BETWEEN(0, 9)},
    {"field_ref", TEXT, .reach = CONFIG_NEAR},
    {"grid_ref", TEXT},
    {"domain_ref", TEXT},
    {"axis_ref", TEXT},
    {"scalar_ref", TEXT},
    {"group_ref", TEXT, .reach = CONFIG_OWN},
    {"expr", TEXT, .reach = CONFIG_NEAR},
    {"ts_enabled", BOOLEAN},
    {"ts_split_freq", DURATION},
    {"cell_methods", TEXT},
    {"cell_methods_mode", ONE_OF("overwrite prefix suffix none")},
    {"read_access", BOOLEAN},
    {"method", TEXT},
    {"fill", ONE_OF("nearest none")},
    {"limit", BOOLEAN},
    {"mode", ONE_OF("compute read read_or_compute")},
    {"weight_filename", TEXT},
    {"write_weight", BOOLEAN},
    {"time_interpolation", ONE_OF("none linear")},
    {"vector", TEXT},
    {"from_directions", ONE_OF("east_north along_grid")},
    {"to_directions", ONE_OF("east_north along_grid")},
    {"build_workflow_graph", BOOLEAN, HINT},
    {"check_if_active", BOOLEAN, HINT},
    {"chunking_blocksize_target", NUMBER, HINT},
    {"conversion_by_netcdf", BOOLEAN, HINT},
    {"compression_type", TEXT, UNSUPPORTED},
    {"compression_params", NUMBER, .rank = 1, UNSUPPORTED},
    {"grid_path", TEXT, UNSUPPORTED},
    {"indexed_output", BOOLEAN, UNSUPPORTED},
    {0},
};

static const struct config_attribute OUTPUT_FILE[] = {
    {"name", TEXT},
    {"name_suffix", TEXT},
    {"description", TEXT},
    {"comment", TEXT},
    {"enabled", BOOLEAN},
    {"output_freq", DURATION},
    {"output_level", INTEGER},
    {"split_freq", DURATION},
    {"split_freq_format", TEXT},
    {"split_start_offset", DURATION},
    {"split_end_offset", DURATION},
    {"split_last_date", DATE},
    {"sync_freq", DURATION},
    {"append", BOOLEAN},
    {"mode", ONE_OF("read write")},
    {"convention", ONE_OF("CF UGRID")},
    {"convention_str", TEXT},
    {"timeseries", ONE_OF("none only both exclusive")},
    {"ts_prefix", TEXT},
    {"time_counter",
     ONE_OF("centered instant record exclusive centered_exclusive instant_exclusive none")},
    {"time_counter_name", TEXT},
    {"time_units", ONE_OF("seconds days")},
    {"time_stamp_name", TEXT},
    {"time_stamp_format", TEXT},
    {"uuid_name", TEXT},
    {"uuid_format", TEXT},
    {"compression_level", BETWEEN(0, 9)},
    {"format", ONE_OF("netcdf4 netcdf4_classic"), .unsupported_choices = "netcdf4_classic"},
    {"record_offset", INTEGER},
    {"cyclic", BOOLEAN},
    {"crs", TEXT},
    {"type", ONE_OF("one_file multiple_file"), HINT},
    {"par_access", ONE_OF("collective independent"), HINT},
    {"min_digits", INTEGER, HINT},
    {"gatherer", TEXT, HINT},
    {"writer", TEXT, HINT},
    {"reader", TEXT, HINT},
    {"using_server2", BOOLEAN, HINT},
    {"pool_gatherer", TEXT, HINT},
    {"pool_reader", TEXT, HINT},
    {"pool_writer", TEXT, HINT},
    {"read_metadata_par", BOOLEAN, HINT},
    {"group_ref", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute GRID[] = {
    {"name", TEXT},
    {"description", TEXT},
    {"comment", TEXT},
    {"mask_0d", BOOLEAN, .rank = 1},
    {"mask_1d", BOOLEAN, .rank = 1},
    {"mask_2d", BOOLEAN, .rank = 2},
    {"mask_3d", BOOLEAN, .rank = 3},
    {"mask_4d", BOOLEAN, .rank = 4},
    {"mask_5d", BOOLEAN, .rank = 5},
    {"mask_6d", BOOLEAN, .rank = 6},
    {"mask_7d", BOOLEAN, .rank = 7},
    {"group_ref", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute DOMAIN[] = {
    {"name", TEXT},
    {"long_name", TEXT},
    {"standard_name", TEXT},
    {"comment", TEXT},
    {"type", ONE_OF("rectilinear curvilinear unstructured gaussian")},
    {"domain_ref", TEXT, .reach = CONFIG_NEAR},
    {"grid", TEXT},
    {"ni_glo", COUNT},
    {"nj_glo", COUNT},
    {"ibegin", INTEGER},
    {"ni", COUNT},
    {"jbegin", INTEGER},
    {"nj", COUNT},
    {"i_index", INTEGER, .rank = 1},
    {"j_index", INTEGER, .rank = 1},
    {"data_dim", BETWEEN(1, 2)},
    {"data_ibegin", INTEGER},
    {"data_ni", COUNT},
    {"data_jbegin", INTEGER},
    {"data_nj", COUNT},
    {"data_i_index", INTEGER, .rank = 1},
    {"data_j_index", INTEGER, .rank = 1},
    {"nvertex", COUNT},
    {"lonvalue_1d", NUMBER, .rank = 1},
    {"latvalue_1d", NUMBER, .rank = 1},
    {"lonvalue_2d", NUMBER, .rank = 2},
    {"latvalue_2d", NUMBER, .rank = 2},
    {"bounds_lon_1d", NUMBER, .rank = 2},
    {"bounds_lat_1d", NUMBER, .rank = 2},
    {"bounds_lon_2d", NUMBER, .rank = 3},
    {"bounds_lat_2d", NUMBER, .rank = 3},
    {"mask_1d", BOOLEAN, .rank = 1},
    {"mask_2d", BOOLEAN, .rank = 2},
    {"prec", PRECISION},
    {"lon_name", TEXT},
    {"lat_name", TEXT},
    {"bounds_lon_name", TEXT},
    {"bounds_lat_name", TEXT},
    {"dim_i_name", TEXT},
    {"dim_j_name", TEXT},
    {"chunking_weight_i", NUMBER, HINT},
    {"chunking_weight_j", NUMBER, HINT},
    {"area", NUMBER, .rank = 2, UNSUPPORTED},
    {"area_1d", NUMBER, .rank = 1, UNSUPPORTED},
    {"area_2d", NUMBER, .rank = 2, UNSUPPORTED},
    {"radius", NUMBER, UNSUPPORTED},
    {"ntiles", COUNT, UNSUPPORTED},
    {"tile_ibegin", INTEGER, .rank = 1, UNSUPPORTED},
    {"tile_jbegin", INTEGER, .rank = 1, UNSUPPORTED},
    {"tile_ni", INTEGER, .rank = 1, UNSUPPORTED},
    {"tile_nj", INTEGER, .rank = 1, UNSUPPORTED},
    {"tile_data_ibegin", INTEGER, .rank = 1, UNSUPPORTED},
    {"tile_data_jbegin", INTEGER, .rank = 1, UNSUPPORTED},
    {"tile_data_ni", INTEGER, .rank = 1, UNSUPPORTED},
    {"tile_data_nj", INTEGER, .rank = 1, UNSUPPORTED},
    {"group_ref", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute AXIS[] = {
    {"name", TEXT},
    {"standard_name", TEXT},
    {"long_name", TEXT},
    {"unit", TEXT},
    {"comment", TEXT},
    {"axis_ref", TEXT, .reach = CONFIG_NEAR},
    {"n_glo", COUNT},
    {"value", NUMBER, .rank = 1},
    {"bounds", NUMBER, .rank = 2},
    {"label", TEXT, .rank = 1},
    {"positive", ONE_OF("up down")},
    {"axis_type", ONE_OF("X Y Z T")},
    {"prec", PRECISION},
    {"dim_name", TEXT},
    {"bounds_name", TEXT},
    {"formula", TEXT},
    {"formula_term", TEXT},
    {"formula_bounds", TEXT},
    {"formula_term_bounds", TEXT},
    {"begin", INTEGER},
    {"n", COUNT},
    {"index", INTEGER, .rank = 1},
    {"mask", BOOLEAN, .rank = 1},
    {"data_begin", INTEGER},
    {"data_n", COUNT},
    {"data_index", INTEGER, .rank = 1},
    {"chunking_weight", NUMBER, HINT},
    {"n_distributed_partition", INTEGER, HINT},
    {"convert_from_factor", NUMBER, UNSUPPORTED},
    {"group_ref", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute SCALAR[] = {
    {"name", TEXT},
    {"standard_name", TEXT},
    {"long_name", TEXT},
    {"unit", TEXT},
    {"comment", TEXT},
    {"scalar_ref", TEXT, .reach = CONFIG_NEAR},
    {"value", NUMBER},
    {"bounds", NUMBER, .rank = 1},
    {"bounds_name", TEXT},
    {"label", TEXT},
    {"positive", ONE_OF("up down")},
    {"axis_type", ONE_OF("X Y Z T")},
    {"prec", PRECISION},
    {"mask", BOOLEAN, UNSUPPORTED},
    {"n", COUNT, UNSUPPORTED},
    {"group_ref", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute VARIABLE[] = {
    {"name", TEXT},
    {"type", ONE_OF("bool int int16 int32 int64 float double string")},
    {"value", TEXT},
    {"ts_target", ONE_OF("file field both none")},
    {"group_ref", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute COUPLING[] = {
    {"from", TEXT},
    {"to", TEXT},
    {"period", DURATION},
    {"lag", DURATION},
    {"operation", ONE_OF("instant average accumulate minimum maximum")},
    {"method", TEXT},
    {"mode", ONE_OF("compute read read_or_compute")},
    {"weight_filename", TEXT},
    {"write_weight", BOOLEAN},
    {"fill", ONE_OF("nearest none")},
    {"limit", BOOLEAN},
    {"normalize", ONE_OF("covered cell")},
    {"fraction", TEXT},
    {"coverage", TEXT},
    {"from_directions", ONE_OF("east_north along_grid")},
    {"to_directions", ONE_OF("east_north along_grid")},
    {"budget", ONE_OF("none log correct")},
    {"budget_over", ONE_OF("overlap all")},
    {"enabled", BOOLEAN},
    {"comment", TEXT},
    {0},
};

static const struct config_attribute INTERPOLATE_DOMAIN[] = {
    {"order", BETWEEN(1, 2)},
    {"method", TEXT},
    {"renormalize", BOOLEAN},
    {"detect_missing_value", BOOLEAN},
    {"quantity", BOOLEAN},
    {"fill", ONE_OF("nearest none")},
    {"limit", BOOLEAN},
    {"mode", ONE_OF("compute read read_or_compute")},
    {"weight_filename", TEXT},
    {"write_weight", BOOLEAN},
    {"read_write_convention", ONE_OF("fortran c"), UNSUPPORTED},
    {"use_area", BOOLEAN, UNSUPPORTED},
    {0},
};

static const struct config_attribute GENERATE_RECTILINEAR_DOMAIN[] = {
    {"lon_start", NUMBER},        {"lon_end", NUMBER},          {"lat_start", NUMBER},
    {"lat_end", NUMBER},          {"bounds_lon_start", NUMBER}, {"bounds_lon_end", NUMBER},
    {"bounds_lat_start", NUMBER}, {"bounds_lat_end", NUMBER},   {0},
};

static const struct config_attribute ZOOM_DOMAIN[] = {
    {"ibegin", INTEGER}, {"ni", COUNT}, {"jbegin", INTEGER}, {"nj", COUNT}, {0},
};

static const struct config_attribute EXTRACT_DOMAIN[] = {
    {"ibegin", INTEGER},
    {"ni", COUNT},
    {"jbegin", INTEGER},
    {"nj", COUNT},
    {"direction", ONE_OF("iDir jDir")},
    {"position", INTEGER},
    {0},
};

static const struct config_attribute REORDER_DOMAIN[] = {
    {"invert_lat", BOOLEAN},
    {"shift_lon_fraction", NUMBER},
    {"min_lon", NUMBER},
    {"max_lon", NUMBER},
    {0},
};

static const struct config_attribute REDUCE_DOMAIN[] = {
    {"operation", ONE_OF(REDUCTIONS)},
    {"direction", ONE_OF("iDir jDir")},
    {"local", BOOLEAN},
    {0},
};

static const struct config_attribute ZOOM_AXIS[] = {
    {"begin", INTEGER},
    {"n", COUNT},
    {"index", INTEGER, .rank = 1},
    {0},
};

static const struct config_attribute EXTRACT_AXIS[] = {
    {"begin", INTEGER}, {"n", COUNT}, {"index", INTEGER, .rank = 1}, {"position", INTEGER}, {0},
};

static const struct config_attribute REDUCE[] = {
    {"operation", ONE_OF(REDUCTIONS)},
    {0},
};

static const struct config_attribute INTERPOLATE_AXIS[] = {
    {"type", ONE_OF("polynomial")},
    {"order", BETWEEN(1, INT_MAX)},
    {"coordinate", TEXT},
    {"coordinate_src", TEXT},
    {"extrapolate", BOOLEAN},
    {"coordinate_dst", TEXT, UNSUPPORTED},
    {0},
};

static const struct config_attribute EXPAND_DOMAIN[] = {
    {"type", ONE_OF("node edge"), UNSUPPORTED},
    {"order", INTEGER, UNSUPPORTED},
    {"i_periodic", BOOLEAN, UNSUPPORTED},
    {"j_periodic", BOOLEAN, UNSUPPORTED},
    {0},
};

static const struct config_attribute COMPUTE_CONNECTIVITY_DOMAIN[] = {
    {"type", ONE_OF("node edge"), UNSUPPORTED},
    {"n_neighbor_max", INTEGER, UNSUPPORTED},
    {"n_neighbor", INTEGER, .rank = 1, UNSUPPORTED},
    {"local_neighbor", INTEGER, .rank = 2, UNSUPPORTED},
    {0},
};

static const struct config_attribute REDISTRIBUTE[] = {
    {"type", TEXT, UNSUPPORTED},
    {"index", INTEGER, .rank = 1, UNSUPPORTED},
    {"mask", BOOLEAN, .rank = 1, UNSUPPORTED},
    {0},
};

static const struct config_attribute COUPLER[] = {
    {"name", TEXT, UNSUPPORTED},
    {"context", TEXT, UNSUPPORTED},
    {"enabled", BOOLEAN, UNSUPPORTED},
    {0},
};

static const struct config_attribute POOL[] = {
    {"name", TEXT, HINT},
    {"nprocs", INTEGER, HINT},
    {"global_fraction", NUMBER, HINT},
    {"remain_fraction", NUMBER, HINT},
    {"remain", BOOLEAN, HINT},
    {0},
};

static const struct config_attribute SERVICE[] = {
    {"name", TEXT, HINT},
    {"type", ONE_OF("writer reader gatherer"), HINT},
    {"nprocs", INTEGER, HINT},
    {"global_fraction", NUMBER, HINT},
    {"remain_fraction", NUMBER, HINT},
    {"remain", BOOLEAN, HINT},
    {"nb_partitions", INTEGER, HINT},
    {0},
};

#define GROUPED .has_groups = true
#define TRANSFORMATION .is_transformation = true

const struct config_kind CONFIG_KINDS[] = {
    {"simulation", NONE, .children = "context coupling_definition"},
    {"context", CONTEXT,
     .children = "calendar field_definition file_definition grid_definition domain_definition "
                 "axis_definition scalar_definition variable_definition pool_definition "
                 "coupler_in_definition coupler_out_definition"},
    {"calendar", CALENDAR, .is_single = true},
    {"field", FIELD, .children = "variable variable_group", .reference = "field_ref",
     .content = "expr", GROUPED},
    {"file", OUTPUT_FILE, .children = "field field_group variable variable_group", GROUPED},
    {"grid", GRID, .children = "domain axis scalar", GROUPED},
    {"domain", DOMAIN,
     .children = "interpolate_domain generate_rectilinear_domain zoom_domain extract_domain "
                 "reorder_domain expand_domain compute_connectivity_domain redistribute_domain",
     .reference = "domain_ref", GROUPED},
    {"axis", AXIS,
     .children = "zoom_axis extract_axis inverse_axis interpolate_axis reduce_axis reduce_domain "
                 "extract_domain duplicate_scalar temporal_splitting redistribute_axis",
     .reference = "axis_ref", GROUPED},
    {"scalar", SCALAR,
     .children = "reduce_axis extract_axis reduce_domain reduce_scalar redistribute_scalar",
     .reference = "scalar_ref", GROUPED},
    {"variable", VARIABLE, .content = "value", GROUPED},
    {"coupling", COUPLING, GROUPED},

    {"interpolate_domain", INTERPOLATE_DOMAIN, TRANSFORMATION},
    {"generate_rectilinear_domain", GENERATE_RECTILINEAR_DOMAIN, TRANSFORMATION},
    {"zoom_domain", ZOOM_DOMAIN, TRANSFORMATION},
    {"extract_domain", EXTRACT_DOMAIN, TRANSFORMATION},
    {"reorder_domain", REORDER_DOMAIN, TRANSFORMATION},
    {"reduce_domain", REDUCE_DOMAIN, TRANSFORMATION},
    {"zoom_axis", ZOOM_AXIS, TRANSFORMATION},
    {"extract_axis", EXTRACT_AXIS, TRANSFORMATION},
    {"inverse_axis", NONE, TRANSFORMATION},
    {"reduce_axis", REDUCE, TRANSFORMATION},
    {"interpolate_axis", INTERPOLATE_AXIS, TRANSFORMATION},
    {"duplicate_scalar", NONE, TRANSFORMATION},
    {"reduce_scalar", REDUCE, TRANSFORMATION},
    {"expand_domain", EXPAND_DOMAIN, TRANSFORMATION, UNSUPPORTED},
    {"compute_connectivity_domain", COMPUTE_CONNECTIVITY_DOMAIN, TRANSFORMATION, UNSUPPORTED},
    {"temporal_splitting", NONE, TRANSFORMATION, UNSUPPORTED},
    {"redistribute_domain", REDISTRIBUTE, TRANSFORMATION, UNSUPPORTED},
    {"redistribute_axis", REDISTRIBUTE, TRANSFORMATION, UNSUPPORTED},
    {"redistribute_scalar", REDISTRIBUTE, TRANSFORMATION, UNSUPPORTED},

    {"coupler_in", COUPLER, .children = "field field_group", GROUPED, UNSUPPORTED},
    {"coupler_out", COUPLER, .children = "field field_group", GROUPED, UNSUPPORTED},
    {"pool", POOL, .children = "service service_group", GROUPED, HINT},
    {"service", SERVICE, GROUPED, HINT},
    {0},
};

static const char *const SUFFIXES[] = {
    [CONFIG_PLAIN] = "", [CONFIG_GROUP] = "_group", [CONFIG_DEFINITION] = "_definition"};

struct config_element config_element_named(const char *name)
{
    for (const struct config_kind *kind = CONFIG_KINDS; kind->name != NULL; kind++) {
        const size_t length = strlen(kind->name);
        if (strncmp(name, kind->name, length) != 0) {
            continue;
        }
        const enum config_form last = kind->has_groups ? CONFIG_DEFINITION : CONFIG_PLAIN;
        for (enum config_form form = CONFIG_PLAIN; form <= last; form++) {
            if (strcmp(name + length, SUFFIXES[form]) == 0) {
                return (struct config_element){kind, form};
            }
        }
    }
    return (struct config_element){0};
}

struct config_element_name config_element_name(struct config_element element)
{
    struct config_element_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%s", element.kind->name, SUFFIXES[element.form]);
    return name;
}

bool config_may_hold(struct config_element parent, struct config_element child)
{
    if (parent.form != CONFIG_PLAIN) {
        return child.kind == parent.kind && child.form != CONFIG_DEFINITION;
    }
    return parent.kind->children != NULL &&
           text_is_one_of(config_element_name(child).text, parent.kind->children);
}

const struct config_attribute *config_attribute_named(const struct config_kind *kind,
                                                      const char *name)
{
    for (const struct config_attribute *row = kind->attributes; row->name != NULL; row++) {
        if (strcmp(row->name, name) == 0) {
            return row;
        }
    }
    return NULL;
}
