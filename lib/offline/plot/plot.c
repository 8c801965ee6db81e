/* ekman plot: regrids one slice to the pixels of a map, which the first rank draws. */
#include <string.h>

#include "comm/collective.h"
#include "grid/create/finish.h"
#include "offline/common/inventory.h"
#include "offline/plot/figure.h"
#include "offline/plot/slice.h"
#include "plan/exchange.h"
#include "remap/remapper.h"

enum {
    DEFAULT_WIDTH = 1000
};

/* In degrees. A grid that leaves no wider gap in longitude is drawn all the way round. */
static const double MIN_GAP = 20;

/* One that also spans this much latitude is drawn as global, like an ocean without Antarctica. */
static const double GLOBAL_HEIGHT = 140;

/* Points within a float's rounding of each other are one, and are drawn with POINT_MARGIN. */
static const double SAME_POINT = 1e-5;
static const double POINT_MARGIN = 0.5;

struct plotting {
    const ekman_job *job;
    struct arena *memory;
    struct inventory inventory;
    struct input_variable *item;
    struct reader reader;
    struct slice slice;
    struct range data; /* of the whole slice, whether or not a pixel falls on each cell */
    struct figure figure;
};

static ekman_status parse_range(const ekman_job *job, struct range *range)
{
    const char *text = job->options[OPTION_RANGE];
    const char *comma = strchr(text, ',');
    char *low = NULL;
    TRY(text_append(job->runtime->scratch, &low, "%.*s", (int)strcspn(text, ","), text));
    if (comma == NULL || !text_to_number(low, &range->low) ||
        !text_to_number(comma + 1, &range->high) || range->low >= range->high) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "--range must be two ascending numbers, as -2,30, not '%s'", text);
    }
    return EKMAN_OK;
}

static ekman_status open_slice(struct plotting *plot)
{
    const ekman_job *job = plot->job;
    const char *name = job->options[OPTION_VARIABLE];
    const word_list names = {.items = &name, .count = 1};
    TRY(inventory_create(job, &names, false, &plot->inventory));
    TRY(inventory_find(&plot->inventory, name, &plot->item));

    const struct input_variable *item = plot->item;
    if (item->action != ACTION_REGRID) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_INPUT, "%s: %s does not lie on a grid",
                    job->options[OPTION_INPUT], item->variable->path);
    }
    TRY(reader_open(item->variable, &item->horizontal, DECODE_DATA, plot->memory, &plot->reader));
    return slice_choose(&plot->reader, job->options[OPTION_AT], &plot->slice);
}

/* Collective. A grid that moves is read at the time of the slice. */
static ekman_status read_grid(const struct plotting *plot)
{
    const struct input_variable *item = plot->item;
    struct source_grid *source = item->source;
    if (source->described != NULL) {
        TRY(file_grid_find_movement(source->described, &source->time));
    }
    if (source->described != NULL && source->time != NULL) {
        if (source->described->dataset != plot->inventory.dataset) {
            return FAIL(&plot->job->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: its grid moves with time, so it describes no other file's fields",
                        plot->job->options[OPTION_FROM]);
        }
        source->record = slice_index(&plot->slice, &plot->reader, source->time);
        ekman_grid_destroy(&source->grid);
    }
    return inventory_read_grid(plot->job, source);
}

/* Collective. Chooses the region that the map shows: the grid's extent, or the whole globe. */
static ekman_status choose_region(const ekman_grid *grid, struct lonlat_extent *region)
{
    TRY(extent_measure(grid, region));
    if (region->east - region->west >= 360 - MIN_GAP) {
        region->west = -180;
        region->east = 180;
    }

    /* Points without cell bounds get a margin of half the spacing that even points would have. */
    if (grid_corner_count(grid) == 0 || region->north <= region->south) {
        const double width = region->east - region->west;
        const double size = MAX(width, region->north - region->south);
        const double count = (double)grid->distribution->global_size;
        const double margin = size > SAME_POINT ? size / sqrt(count) / 2 : POINT_MARGIN;
        region->west -= MIN(margin, (360 - width) / 2);
        region->east += MIN(margin, (360 - width) / 2);
        region->south -= margin;
        region->north += margin;
    }
    if (region->east - region->west > 360 - MIN_GAP &&
        region->north - region->south >= GLOBAL_HEIGHT) {
        *region = (struct lonlat_extent){-180, 180, -90, 90, .all_round = true};
    }
    region->south = MAX(region->south, -90);
    region->north = MIN(region->north, 90);
    return EKMAN_OK;
}

static ekman_status divide_axis(struct arena *arena, struct range range, int count,
                                struct given_axis *axis)
{
    double *centres;
    double *bounds;
    TRY(ALLOCATE(arena, centres, count));
    TRY(ALLOCATE(arena, bounds, 2 * count));
    for (int64_t i = 0; i < count; i++) {
        bounds[2 * i] = range_value(range, (double)i / count);
        bounds[2 * i + 1] = range_value(range, (double)(i + 1) / count);
        centres[i] = (bounds[2 * i] + bounds[2 * i + 1]) / 2;
    }
    *axis = (struct given_axis){count, centres, bounds};
    return EKMAN_OK;
}

static ekman_status create_pixels(const struct plotting *plot, ekman_grid **pixels)
{
    const struct lonlat_extent region = plot->figure.layout.region;
    const struct rectangle map = plot->figure.layout.map;
    struct given_axis lon;
    struct given_axis lat;
    TRY(divide_axis(plot->memory, (struct range){region.west, region.east}, map.width, &lon));
    TRY(divide_axis(plot->memory, (struct range){region.south, region.north}, map.height, &lat));
    return grid_create_on_axes(plot->job->runtime, plot->memory, NULL, lon, lat, pixels);
}

static ekman_status create_field(struct arena *arena, int32_t count, struct strided_array *field)
{
    double *values;
    TRY(ALLOCATE(arena, values, count));
    *field = strided_array_of(values, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, count);
    return EKMAN_OK;
}

static ekman_status measure(const ekman_grid *grid, const struct strided_array *field,
                            struct range *range)
{
    double max[2] = {-HUGE_VAL, -HUGE_VAL}; /* of the negated values, and of the values */
    for (int32_t position = 0; position < grid->distribution->count; position++) {
        const double value = strided_get(field, position, 0);
        if (isfinite(value) && grid_is_source(grid, position)) {
            max[0] = MAX(max[0], -value);
            max[1] = MAX(max[1], value);
        }
    }
    TRY(collective_max_real(grid->runtime, max, 2));

    /* Adding 0 turns -0 into 0: which of them a maximum keeps depends on the ranks. */
    *range = (struct range){-max[0] + 0.0, max[1] + 0.0};
    return EKMAN_OK;
}

static ekman_status regrid_slice(struct plotting *plot, const ekman_grid *pixels,
                                 struct strided_array *result)
{
    const ekman_grid *grid = plot->item->source->grid;
    const struct remap_side sides[] = {remap_side_of(grid), remap_side_of(pixels)};
    const struct remap_options options = {.weights.method = method_named("nearest")};
    struct remap_cache cache = {.memory = plot->memory};
    struct remapper *remapper;
    TRY(fault_add_context(&grid->runtime->fault,
                          remapper_create(&cache, sides, &options, &remapper),
                          plot->job->options[OPTION_INPUT]));
    TRY(remapper_plan(remapper));

    struct strided_array source;
    TRY(create_field(plot->memory, grid->distribution->count, &source));
    TRY(create_field(plot->memory, pixels->distribution->count, result));
    TRY(reader_read(&plot->reader, &plot->slice.levels, grid_block(grid), &source));

    /* Duplicates are merged in place, so that their values count towards the range. */
    struct remap_format format = remap_format_of(source.type, 1);
    format.may_change_source = true;
    TRY(runtime_agree(grid->runtime));
    TRY(remapper_run(remapper, format, source.values, result->values, NULL));
    remapper_destroy(&remapper);
    return measure(grid, &source, &plot->data);
}

static ekman_status gather_pixels(struct plotting *plot, const ekman_grid *pixels,
                                  const struct strided_array *local_pixels)
{
    const int32_t count =
        pixels->runtime->rank == 0 ? (int32_t)pixels->distribution->global_size : 0;
    run_list wanted = {0};
    ekman_plan *plan;
    double *values;
    if (count > 0) {
        TRY(runs_append(plot->memory, &wanted, (struct run){0, count, 0}));
    }
    TRY(ALLOCATE(plot->memory, values, count));
    TRY(plan_create_copy(pixels->distribution, &wanted, count, plot->memory, &plan));
    plot->figure.values = values;
    return exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, local_pixels->values, values);
}

static bool has_text(const char *text)
{
    return text != NULL && text[0] != '\0';
}

static ekman_status write_titles(struct plotting *plot)
{
    const struct variable *variable = plot->item->variable;
    const char *meaning = variable_text(variable, "long_name");
    meaning = has_text(meaning) ? meaning : variable_text(variable, "standard_name");
    const char *units = variable_text(variable, "units");

    char *title = NULL;
    char *bracketed = NULL;
    TRY(text_append(plot->memory, &title, "%s", variable->path));
    if (has_text(meaning) && strcmp(meaning, variable->name) != 0) {
        TRY(text_append(plot->memory, &title, ": %s", meaning));
    }
    if (has_text(units)) {
        TRY(text_append(plot->memory, &bracketed, " [%s]", units));
    }
    plot->figure.title = title;
    plot->figure.units = bracketed != NULL ? bracketed : "";
    plot->figure.subtitle = plot->slice.description;
    return EKMAN_OK;
}

/* `given` is null unless the user chose the range. */
static ekman_status save_picture(struct plotting *plot, const struct range *given,
                                 const struct atomic_file *atomic_file)
{
    struct figure *figure = &plot->figure;
    figure->palette = palette_create(given != NULL ? *given : plot->data, given != NULL);
    figure->has_values = given != NULL || plot->data.low <= plot->data.high;

    struct canvas canvas;
    TRY(write_titles(plot));
    TRY(figure_draw(figure, plot->memory, &canvas));
    TRY(canvas_save_png(&canvas, atomic_file));
    return atomic_file_commit(atomic_file);
}

static void log_outcome(const struct plotting *plot)
{
    const ekman_job *job = plot->job;
    const struct figure_layout *layout = &plot->figure.layout;
    JOB_SUMMARY(job, "source:    %s", plot->item->source->grid->summary);
    if (plot->slice.description != NULL) {
        JOB_SUMMARY(job, "slice:     %s", plot->slice.description);
    }
    JOB_SUMMARY(job, "region:    longitude %g to %g, latitude %g to %g", layout->region.west + 0.0,
                layout->region.east + 0.0, layout->region.south + 0.0, layout->region.north + 0.0);
    if (plot->data.low <= plot->data.high) {
        JOB_SUMMARY(job, "values:    %g to %g", plot->data.low, plot->data.high);
    } else {
        job_log(job, EKMAN_EVENT_WARNING, "%s has no finite values in this slice",
                plot->item->variable->path);
    }
    JOB_SUMMARY(job, "wrote:     %s, %dx%d pixels", job->options[OPTION_OUTPUT], layout->width,
                layout->height);
}

ekman_status plot_run(const ekman_job *job)
{
    struct plotting plot = {.job = job, .memory = job->runtime->scratch};
    const bool has_range = job->options[OPTION_RANGE] != NULL;
    struct range range;
    struct atomic_file *atomic_file;
    TRY(canvas_check_png(&job->runtime->fault));
    if (has_range) {
        TRY(parse_range(job, &range));
    }
    TRY(job_begin_output(job, &atomic_file));

    job_progress(job, "grid", 0);
    struct lonlat_extent region;
    TRY(open_slice(&plot));
    TRY(read_grid(&plot));
    TRY(choose_region(plot.item->source->grid, &region));
    plot.figure.layout = figure_lay_out(region, (int)job_number(job, OPTION_WIDTH, DEFAULT_WIDTH),
                                        plot.slice.description != NULL);

    job_progress(job, "pixels", 0);
    ekman_grid *pixels;
    struct strided_array local_pixels;
    TRY(create_pixels(&plot, &pixels));
    TRY(regrid_slice(&plot, pixels, &local_pixels));
    TRY(gather_pixels(&plot, pixels, &local_pixels));

    if (atomic_file != NULL) {
        TRY(save_picture(&plot, has_range ? &range : NULL, atomic_file));
    }
    log_outcome(&plot);
    return EKMAN_OK;
}
