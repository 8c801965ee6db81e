/* ekman grid: describing a grid, and writing it out. */
#include <inttypes.h>

#include "base/sort.h"
#include "comm/collective.h"
#include "io/write/grid_write.h"
#include "offline/common/extent.h"
#include "offline/common/job.h"

/* In kilometres: the mean radius, which CDO also takes. */
static const double EARTH_RADIUS = 6371;

enum {
    MAX_LISTED = 5
};

static const struct flat_names SCRIP_NAMES = {.size = "grid_size",
                                              .corners = "grid_corners",
                                              .rank = "grid_rank",
                                              .dims = "grid_dims",
                                              .centre_lon = "grid_center_lon",
                                              .centre_lat = "grid_center_lat",
                                              .corner_lon = "grid_corner_lon",
                                              .corner_lat = "grid_corner_lat",
                                              .mask = "grid_imask",
                                              .area = "grid_area"};

static bool is_masked(const ekman_grid *grid, int32_t position)
{
    return distribution_flags(grid->distribution, position) & EKMAN_CELL_MASKED;
}

static ekman_status count_masked(const ekman_grid *grid, int64_t *masked)
{
    *masked = 0;
    for (int32_t position = 0; position < grid->distribution->count; position++) {
        *masked += is_masked(grid, position);
    }
    return collective_add(grid->runtime, masked, 1);
}

static ekman_status log_size(const ekman_job *job, const ekman_grid *grid)
{
    const int64_t size = grid->distribution->global_size;
    char *shape = NULL;
    for (int k = grid->shape.rank - 1; k >= 0 && grid->shape.rank > 1; k--) {
        TRY(text_append(job->runtime->scratch, &shape, "%" PRId64 "%s", grid->shape.lengths[k],
                        k > 0 ? "x" : " = "));
    }
    JOB_SUMMARY(job, "size:        %s%" PRId64 " %s%s", shape != NULL ? shape : "", size,
                grid_corner_count(grid) > 0 ? "cell" : "point", text_plural(size));
    return EKMAN_OK;
}

static ekman_status log_extent(const ekman_job *job, const ekman_grid *grid)
{
    struct lonlat_extent extent;
    TRY(extent_measure(grid, &extent));
    if (extent.all_round) {
        JOB_SUMMARY(job, "extent:      all longitudes, latitude %g to %g", extent.south,
                    extent.north);
    } else {
        JOB_SUMMARY(job, "extent:      longitude %g to %g, latitude %g to %g", extent.west,
                    extent.east, extent.south, extent.north);
    }
    return EKMAN_OK;
}

/* Masked cells count, as they belong to the grid; duplicates and unusable cells do not. */
static ekman_status log_areas(const ekman_job *job, const ekman_grid *grid)
{
    ekman_runtime *runtime = job->runtime;
    struct arena *scratch;
    ekman_distribution *all_cells;
    double *areas;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(distribution_without_mask(grid->distribution, scratch, &all_cells));
    TRY(ALLOCATE(scratch, areas, all_cells->count));
    grid_areas(grid, areas);
    ekman_grid unmasked = *grid;
    unmasked.distribution = all_cells;

    struct exact_sum sums[2] = {0}; /* of the areas, and of their roots */
    double extremes[] = {-HUGE_VAL, 0};
    int64_t count = 0;
    for (int32_t position = 0; position < all_cells->count; position++) {
        if (grid_is_source(&unmasked, position)) {
            const double width = sqrt(areas[position]);
            exact_sum_add(&sums[0], areas[position]);
            exact_sum_add(&sums[1], width);
            extremes[0] = MAX(extremes[0], -width);
            extremes[1] = MAX(extremes[1], width);
            count++;
        }
    }
    TRY(collective_sum(runtime, sums, 2));
    TRY(collective_max_real(runtime, extremes, 2));
    TRY(collective_add(runtime, &count, 1));
    arena_destroy(scratch);

    const double area = exact_sum_value(sums[0]);
    const double widths[] = {-extremes[0], exact_sum_value(sums[1]) / (double)count, extremes[1]};
    JOB_SUMMARY(job,
                "resolution:  %.4g / %.4g / %.4g km, %.4g / %.4g / %.4g degrees (smallest / mean / "
                "largest)",
                widths[0] * EARTH_RADIUS, widths[1] * EARTH_RADIUS, widths[2] * EARTH_RADIUS,
                widths[0] * TRIG_DEGREES, widths[1] * TRIG_DEGREES, widths[2] * TRIG_DEGREES);
    JOB_SUMMARY(job, "area:        %.9g km2, %.7g%% of the sphere",
                area * EARTH_RADIUS * EARTH_RADIUS, 100 * area / (4 * TRIG_PI));
    return EKMAN_OK;
}

/* Appends the lowest indices of the cells that were left out. The cells are in blocks, so each
 * rank's first are its lowest. */
static ekman_status list_dropped(const ekman_grid *grid, char **line)
{
    struct arena *scratch = grid->runtime->scratch;
    const int needed = grid_corner_count(grid) > 0 ? MESH_TARGET : MESH_HAS_CENTRE;
    int64_t mine[MAX_LISTED] = {0};
    size_t count = 0;
    for (int32_t position = 0; position < grid->mesh.count && count < MAX_LISTED; position++) {
        if (!(grid->mesh.roles[position] & (needed | MESH_DUPLICATE))) {
            mine[count++] = distribution_index(grid->distribution, position);
        }
    }

    struct gathered all;
    TRY(collective_gather(grid->runtime, scratch, mine, count, sizeof *mine, &all));
    int64_t *indices = all.items;
    const int total = all.starts[grid->runtime->size];
    TRY(SORT(scratch, indices, total));
    for (int i = 0; i < MIN(total, MAX_LISTED); i++) {
        TRY(text_append(scratch, line, "%s%" PRId64, i > 0 ? ", " : ": ", indices[i]));
    }
    return text_append(scratch, line, "%s (counting from 0)",
                       grid->repairs[REPAIR_DROPPED] > MAX_LISTED ? ", ..." : "");
}

static ekman_status log_repairs(const ekman_job *job, const ekman_grid *grid)
{
    bool is_valid = true;
    for (int repair = REPAIR_REORDERED; repair < REPAIR_KINDS; repair++) {
        if (grid->repairs[repair] > 0) {
            char *line = NULL;
            TRY(text_append(job->runtime->scratch, &line, "%" PRId64 " %s", grid->repairs[repair],
                            REPAIR_TEXTS[repair].full));
            if (repair == REPAIR_DROPPED) {
                TRY(list_dropped(grid, &line));
            }
            JOB_SUMMARY(job, "faulty:      %s", line);
            is_valid = false;
        }
    }
    if (grid->flaw != NULL) {
        JOB_SUMMARY(job, "faulty:      %s", grid->flaw);
    } else if (is_valid) {
        JOB_SUMMARY(job, "faulty:      none");
    }
    return EKMAN_OK;
}

static ekman_status describe(const ekman_job *job, const ekman_grid *grid, const char *convention)
{
    JOB_SUMMARY(job, "kind:        %s%s", grid->kind,
                grid->repairs[REPAIR_INFERRED] > 0 ? "; corners inferred from the centres" : "");
    JOB_SUMMARY(job, "convention:  %s", convention);
    TRY(log_size(job, grid));
    TRY(log_extent(job, grid));
    if (grid_corner_count(grid) > 0) {
        TRY(log_areas(job, grid));
    } else {
        JOB_SUMMARY(job, "area:        none, as the points have no corners");
    }

    int64_t masked;
    TRY(count_masked(grid, &masked));
    JOB_SUMMARY(job, "masked:      %" PRId64, masked);
    return log_repairs(job, grid);
}

/* Describes every grid of a file. --crs applies to those with projected coordinates. */
static ekman_status describe_each(const ekman_job *job, const file_grid_list *grids)
{
    const char *crs = job->options[OPTION_CRS];
    bool takes_crs = false;
    for (size_t i = 0; i < grids->count; i++) {
        takes_crs |= grids->items[i].on_map;
    }
    if (crs != NULL && !takes_crs) {
        return open_grid_reject_crs(&job->runtime->fault);
    }

    size_t unusable = 0;
    for (size_t i = 0; i < grids->count; i++) {
        const struct file_grid *described = &grids->items[i];
        ekman_grid *grid;
        JOB_SUMMARY(job, "%sgrid:        %s:%s", i > 0 ? "\n" : "", job->options[OPTION_INPUT],
                    described->name);
        struct fault failure;
        const ekman_status status =
            file_grid_read(described, described->on_map ? crs : NULL, job->runtime->scratch, &grid);
        TRY(file_grid_set_aside(job->runtime, status, &failure));
        if (failure.status != EKMAN_OK) {
            if (++unusable == grids->count) {
                return fault_copy(&job->runtime->fault, &failure);
            }
            job_log(job, EKMAN_EVENT_WARNING, "the grid %s is unusable: %s", described->name,
                    failure.message);
            continue;
        }
        job_log_caveat(job, described);
        TRY(describe(job, grid, described->convention));
        arena_destroy(grid->memory);
    }
    return EKMAN_OK;
}

static void define_field(const struct root_writer *writer, const struct coordinates *coordinates,
                         struct root_writer_variable *variable)
{
    variable->group = coordinates->group;
    variable->rank = coordinates->rank;
    variable->dimensions[0] = coordinates->dimensions[0];
    variable->dimensions[1] = coordinates->dimensions[1];
    root_writer_define(writer, variable);
    nc_file_text(writer->output, variable->item, "coordinates", coordinates->auxiliary);
    nc_file_text(writer->output, variable->item, "grid_mapping", coordinates->mapping);
}

/* CF has no place for a grid's mask, so that becomes a field, which is recognised by its long_name.
 */
static ekman_status write_cf_mask(struct root_writer *writer, const ekman_grid *grid,
                                  const struct coordinates *coordinates, double *values)
{
    struct root_writer_variable mask = {.name = "mask", .type = NC_FILE_INT};
    define_field(writer, coordinates, &mask);
    nc_file_text(writer->output, mask.item, "long_name", "1 where the cell takes part");
    for (int32_t position = 0; position < writer->count; position++) {
        values[position] = !is_masked(grid, position);
    }
    return root_writer_write(writer, &mask, NULL, EKMAN_DOUBLE, values);
}

/* Other tools see a grid only where a field lies on it, which the areas do. */
static ekman_status write_cf(const struct nc_file *output, const ekman_grid *grid)
{
    struct root_writer *writer;
    struct coordinates coordinates;
    nc_file_text(output, (struct nc_file_item){output->root, NC_FILE_GROUP}, "Conventions",
                 "CF-1.8");
    TRY(grid_write_create_writer(output, grid, &writer));
    TRY(grid_write_cf(writer, grid, output->root, &(word_list){0}, 0, &coordinates));

    struct root_writer_variable area = {.name = "cell_area", .type = NC_FILE_DOUBLE};
    double *values;
    define_field(writer, &coordinates, &area);
    nc_file_text(output, area.item, "standard_name", "cell_area");
    nc_file_text(output, area.item, "units", "m2");
    TRY(ALLOCATE(writer->memory, values, writer->count));
    grid_areas(grid, values);
    for (int32_t position = 0; position < writer->count; position++) {
        values[position] *= 1e6 * EARTH_RADIUS * EARTH_RADIUS;
    }
    TRY(root_writer_write(writer, &area, NULL, EKMAN_DOUBLE, values));

    int64_t masked;
    TRY(count_masked(grid, &masked));
    return masked > 0 ? write_cf_mask(writer, grid, &coordinates, values) : EKMAN_OK;
}

static ekman_status write_grid(const ekman_job *job, const struct atomic_file *atomic_file,
                               const ekman_grid *grid)
{
    const bool as_scrip = text_is_one_of(job->options[OPTION_LAYOUT], "scrip");
    if (as_scrip && grid_corner_count(grid) == 0) {
        return FAIL(
            &job->runtime->fault, EKMAN_ERROR_INPUT,
            "the SCRIP layout needs corners, and this grid has only points; use --layout cf");
    }

    struct nc_file *output;
    const char *command;
    int cells;
    TRY(job_history(job, &command));
    TRY(nc_file_create(job->runtime, job->runtime->scratch, atomic_file, &output));
    nc_file_text(output, (struct nc_file_item){output->root, NC_FILE_GROUP}, "title",
                 grid->summary);
    nc_file_history(output, command, NULL);
    if (as_scrip) {
        TRY(grid_write_flat(output, grid, &SCRIP_NAMES, &cells));
    } else {
        TRY(write_cf(output, grid));
    }
    TRY(nc_file_commit(output));
    JOB_SUMMARY(job, "wrote:       %s, in the %s layout", job->options[OPTION_OUTPUT],
                as_scrip ? "SCRIP" : "CF");
    return EKMAN_OK;
}

ekman_status grid_run(const ekman_job *job)
{
    ekman_runtime *runtime = job->runtime;
    const bool writes = job->options[OPTION_OUTPUT] != NULL;
    if (!writes && job->options[OPTION_LAYOUT] != NULL) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT, "--layout needs --output");
    }
    struct atomic_file *atomic_file = NULL;
    struct grid_origin origin;
    if (writes) {
        TRY(job_begin_output(job, &atomic_file));
    }
    TRY(open_grid(runtime, runtime->scratch, job->options[OPTION_INPUT], &origin));
    if (!writes && origin.choice == NULL && origin.grids.count > 1) {
        return describe_each(job, &origin.grids);
    }

    const char *convention = origin.path != NULL ? "description" : "grid name";
    if (origin.dataset != NULL) {
        const struct file_grid *chosen;
        TRY(file_grids_choose(origin.dataset, &origin.grids, origin.choice, &chosen));
        convention = chosen->convention;
    }
    TRY(open_grid_read(&origin, job->options[OPTION_CRS], runtime->scratch));
    JOB_SUMMARY(job, "grid:        %s", job->options[OPTION_INPUT]);
    job_log_caveat(job, origin.chosen);
    TRY(describe(job, origin.grid, convention));
    return writes ? write_grid(job, atomic_file, origin.grid) : EKMAN_OK;
}
