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

static ekman_status open_slice(struct plotting *plotting)
{
    const ekman_job *job = plotting->job;
    const char *name = job->options[OPTION_VARIABLE];
    const word_list names = {.items = &name, .count = 1};
    TRY(inventory_take(job, &names, false, &plotting->inventory));
    TRY(inventory_find(&plotting->inventory, name, &plotting->item));

    const struct input_variable *item = plotting->item;
    if (item->action != ACTION_REGRID) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_INPUT, "%s: %s does not lie on a grid",
                    job->options[OPTION_INPUT], item->variable->path);
    }
    TRY(reader_open(item->variable, &item->horizontal, DECODE_DATA, plotting->memory,
                    &plotting->reader));
    return slice_choose(&plotting->reader, job->options[OPTION_AT], &plotting->slice);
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

static ekman_status create_pixels(const struct plotting *plotting, ekman_grid **pixels)
{
    const struct region region = plotting->figure.layout.region;
    const struct rectangle map = plotting->figure.layout.map;
    struct given_axis lon;
    struct given_axis lat;
    TRY(divide_axis(plotting->memory, (struct range){region.west, region.east}, map.width, &lon));
    TRY(divide_axis(plotting->memory, (struct range){region.south, region.north}, map.height,
                    &lat));
    return grid_create_on_axes(plotting->job->runtime, plotting->memory, NULL, lon, lat, pixels);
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

static ekman_status regrid_slice(struct plotting *plotting, const ekman_grid *pixels,
                                 struct strided_array *result)
{
    const ekman_grid *grid = plotting->item->source->grid;
    const struct remap_side sides[] = {remap_side_of(grid), remap_side_of(pixels)};
    const struct remap_options options = {.weights.method = method_named("nearest")};
    struct remap_cache cache = {.memory = plotting->memory};
    struct remapper *remapper;
    TRY(fault_add_context(&grid->runtime->fault,
                          remapper_create(&cache, sides, &options, &remapper),
                          plotting->job->options[OPTION_INPUT]));
    TRY(remapper_plan(remapper));

    struct strided_array source;
    TRY(create_field(plotting->memory, grid->distribution->count, &source));
    TRY(create_field(plotting->memory, pixels->distribution->count, result));
    TRY(reader_read(&plotting->reader, &plotting->slice.levels, grid_block(grid), &source));

    /* Duplicates are merged in place, so that their values count towards the range. */
    struct remap_format format = remap_format_of(source.type, 1);
    format.may_change_source = true;
    TRY(runtime_agree(grid->runtime));
    TRY(remapper_run(remapper, format, source.values, result->values, NULL));
    remapper_destroy(&remapper);
    return measure(grid, &source, &plotting->data);
}

static ekman_status gather_pixels(struct plotting *plotting, const ekman_grid *pixels,
                                  const struct strided_array *shares)
{
    const int32_t count =
        pixels->runtime->rank == 0 ? (int32_t)pixels->distribution->global_size : 0;
    run_list wanted = {0};
    ekman_plan *plan;
    double *values;
    if (count > 0) {
        TRY(runs_append(plotting->memory, &wanted, (struct run){0, count, 0}));
    }
    TRY(ALLOCATE(plotting->memory, values, count));
    TRY(plan_create_copy(pixels->distribution, &wanted, count, plotting->memory, &plan));
    plotting->figure.values = values;
    return exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, shares->values, values);
}

static bool has_text(const char *text)
{
    return text != NULL && text[0] != '\0';
}

static ekman_status write_titles(struct plotting *plotting)
{
    const struct variable *variable = plotting->item->variable;
    const char *meaning = variable_text(variable, "long_name");
    meaning = has_text(meaning) ? meaning : variable_text(variable, "standard_name");
    const char *units = variable_text(variable, "units");

    char *title = NULL;
    char *bracketed = NULL;
    TRY(text_append(plotting->memory, &title, "%s", variable->path));
    if (has_text(meaning) && strcmp(meaning, variable->name) != 0) {
        TRY(text_append(plotting->memory, &title, ": %s", meaning));
    }
    if (has_text(units)) {
        TRY(text_append(plotting->memory, &bracketed, " [%s]", units));
    }
    plotting->figure.title = title;
    plotting->figure.units = bracketed != NULL ? bracketed : "";
    plotting->figure.subtitle = plotting->slice.description;
    return EKMAN_OK;
}

/* `given` is null unless the user chose the range. */
static ekman_status save_picture(struct plotting *plotting, const struct range *given,
                                 const struct atomic_file *atomic_file)
{
    struct figure *figure = &plotting->figure;
    figure->palette = palette_create(given != NULL ? *given : plotting->data, given != NULL);
    figure->has_values = given != NULL || plotting->data.low <= plotting->data.high;

    struct canvas canvas;
    TRY(write_titles(plotting));
    TRY(figure_draw(figure, plotting->memory, &canvas));
    TRY(canvas_save_png(&canvas, atomic_file));
    return atomic_file_commit(atomic_file);
}

static void log_outcome(const struct plotting *plotting)
{
    const ekman_job *job = plotting->job;
    const struct figure_layout *layout = &plotting->figure.layout;
    job_log(job, EKMAN_EVENT_SUMMARY, "source:    %s", plotting->item->source->grid->summary);
    if (plotting->slice.description != NULL) {
        job_log(job, EKMAN_EVENT_SUMMARY, "slice:     %s", plotting->slice.description);
    }
    job_log(job, EKMAN_EVENT_SUMMARY, "region:    longitude %g to %g, latitude %g to %g",
            layout->region.west + 0.0, layout->region.east + 0.0, layout->region.south + 0.0,
            layout->region.north + 0.0);
    if (plotting->data.low <= plotting->data.high) {
        job_log(job, EKMAN_EVENT_SUMMARY, "values:    %g to %g", plotting->data.low,
                plotting->data.high);
    } else {
        job_log(job, EKMAN_EVENT_WARNING, "%s has no finite values in this slice",
                plotting->item->variable->path);
    }
    job_log(job, EKMAN_EVENT_SUMMARY, "wrote:     %s, %dx%d pixels", job->options[OPTION_OUTPUT],
            layout->width, layout->height);
}

ekman_status plot_run(const ekman_job *job)
{
    struct plotting plotting = {.job = job, .memory = job->runtime->scratch};
    const bool has_range = job->options[OPTION_RANGE] != NULL;
    struct range range;
    struct atomic_file *atomic_file;
    TRY(canvas_check_png(&job->runtime->fault));
    if (has_range) {
        TRY(parse_range(job, &range));
    }
    TRY(job_begin_output(job, &atomic_file));

    job_progress(job, "grid", 0);
    struct region region;
    TRY(open_slice(&plotting));
    TRY(inventory_read_grid(job, plotting.item->source));
    TRY(region_find(plotting.item->source->grid, &region));
    plotting.figure.layout =
        figure_lay_out(region, (int)job_number(job, OPTION_WIDTH, DEFAULT_WIDTH),
                       plotting.slice.description != NULL);

    job_progress(job, "pixels", 0);
    ekman_grid *pixels;
    struct strided_array shares;
    TRY(create_pixels(&plotting, &pixels));
    TRY(regrid_slice(&plotting, pixels, &shares));
    TRY(gather_pixels(&plotting, pixels, &shares));

    if (atomic_file != NULL) {
        TRY(save_picture(&plotting, has_range ? &range : NULL, atomic_file));
    }
    log_outcome(&plotting);
    return EKMAN_OK;
}
