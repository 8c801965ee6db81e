/* Writing weights, sorted by target and then by source, so that the file does not depend on the
 * ranks that made it. */
#include <inttypes.h>

#include "comm/collective.h"
#include "io/weight_file/weight_file.h"
#include "plan/exchange.h"
#include "weights/flatten.h"

/* One grid's cells in even blocks, with their areas. */
struct side {
    ekman_distribution *cells; /* masked as the grid is */
    ekman_distribution *unmasked;
    double *areas; /* 0 for a duplicate, so that its place counts once */
    int dimension;
};

static ekman_status prepare_side(const ekman_grid *grid, struct arena *arena, struct side *side)
{
    ekman_runtime *runtime = grid->runtime;
    TRY(distribution_create_even(runtime, arena, grid->distribution->global_size, &side->unmasked));
    const int32_t count = side->unmasked->count;

    struct arena *scratch;
    double *areas;
    ekman_plan *plan;
    uint8_t *flags;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, areas, grid->distribution->count));
    TRY(ALLOCATE(scratch, flags, count));
    TRY(ALLOCATE(arena, side->areas, count));
    grid_areas(grid, areas);
    for (int32_t cell = 0; cell < grid->distribution->count && grid->repairs[REPAIR_DUPLICATE] > 0;
         cell++) {
        areas[cell] = grid_is_source(grid, cell) ? areas[cell] : 0;
    }
    TRY(plan_create_copy(grid->distribution, &side->unmasked->order, count, scratch, &plan));
    TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, areas, side->areas));
    for (int32_t cell = 0; cell < count; cell++) {
        flags[cell] = (uint8_t)(isnan(side->areas[cell]) ? EKMAN_CELL_MASKED : 0);
    }
    TRY(distribution_create(runtime, arena, side->unmasked->global_size, &side->unmasked->order,
                            flags, &side->cells));
    arena_destroy(scratch);
    return EKMAN_OK;
}

static ekman_status write_variable(struct root_writer *writer, struct root_writer_variable variable,
                                   const double *values)
{
    variable.group = writer->output->root;
    root_writer_define(writer, &variable);
    return root_writer_write(writer, &variable, NULL, EKMAN_DOUBLE, values);
}

static ekman_status write_links(const struct nc_file *output, const struct link_names *names,
                                const struct rows *rows, const ekman_distribution *targets,
                                int64_t largest_index)
{
    ekman_runtime *runtime = output->runtime;
    const int64_t count = rows->starts[rows->count];
    int64_t first = count;
    int64_t total = count;
    TRY(collective_add_below(runtime, &first));
    TRY(collective_add(runtime, &total, 1));
    if (total == 0) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "the two grids do not meet, so there are no weights to write");
    }

    ekman_distribution *links;
    struct root_writer *writer;
    double *indices;
    TRY(distribution_create_block(runtime, output->memory, total, first, count, NULL, &links));
    TRY(root_writer_create(output, links, 0, &writer));
    TRY(ALLOCATE(writer->memory, indices, count));
    struct root_writer_variable variable = {
        .type = largest_index > INT32_MAX ? NC_FILE_INT64 : NC_FILE_INT,
        .rank = 1,
        .dimensions = {nc_file_dimension(output, output->root, names->dimension, total)}};
    for (int side = 0; side < 2; side++) {
        for (int32_t row = 0; row < rows->count; row++) {
            for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
                indices[link] =
                    (double)(side == WEIGHT_SOURCE ? rows->sources[link]
                                                   : distribution_block(targets).first + row) +
                    1;
            }
        }
        variable.name = names->indices[side];
        TRY(write_variable(writer, variable, indices));
    }

    variable.name = names->weights;
    variable.type = NC_FILE_DOUBLE;
    if (names->terms != NULL) {
        variable.dimensions[variable.rank++] =
            nc_file_dimension(output, output->root, names->terms, rows->terms);
        variable.trailing = rows->terms;
    }
    TRY(write_variable(writer, variable, rows->weights));
    arena_destroy(writer->memory);
    return EKMAN_OK;
}

/* Writes the fraction of each cell that the other grid covers. Interpolation has 1 for the targets
 * that it reaches, and 0 for all sources, as in ESMF's own files. */
static ekman_status write_fractions(const struct nc_file *output,
                                    const struct weight_layout *layout, const struct rows *rows,
                                    const struct side sides[2], bool by_area)
{
    double *fractions[2];
    TRY(ALLOCATE_ZEROED(output->memory, fractions[0], sides[0].cells->count));
    TRY(ALLOCATE_ZEROED(output->memory, fractions[1], rows->count));
    for (int32_t row = 0; row < rows->count; row++) {
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            fractions[1][row] = by_area ? fractions[1][row] + rows->weights[link * rows->terms] : 1;
        }
    }
    if (by_area) {
        TRY(flatten_column_sums(rows, sides[1].unmasked, sides[1].areas, sides[0].unmasked,
                                fractions[0]));
        for (int32_t cell = 0; cell < sides[0].cells->count; cell++) {
            fractions[0][cell] =
                sides[0].areas[cell] > 0 ? fractions[0][cell] / sides[0].areas[cell] : 0;
        }
    }

    for (int side = 0; side < 2; side++) {
        struct root_writer *writer;
        TRY(root_writer_create(output, sides[side].unmasked, 0, &writer));
        const struct root_writer_variable variable = {.name = layout->sides[side].fraction,
                                                      .type = NC_FILE_DOUBLE,
                                                      .rank = 1,
                                                      .dimensions = {sides[side].dimension}};
        TRY(write_variable(writer, variable, fractions[side]));
        arena_free(fractions[side]);
    }
    return EKMAN_OK;
}

static ekman_status write_duplicates(const struct nc_file *output, const struct side *target)
{
    struct root_writer *writer;
    double *flags;
    TRY(root_writer_create(output, target->unmasked, 0, &writer));
    TRY(ALLOCATE(writer->memory, flags, target->unmasked->count));
    for (int32_t cell = 0; cell < target->unmasked->count; cell++) {
        flags[cell] = target->areas[cell] == 0;
    }
    const struct root_writer_variable variable = {.name = WEIGHT_OWN_DUPLICATES,
                                                  .type = NC_FILE_INT,
                                                  .rank = 1,
                                                  .dimensions = {target->dimension}};
    return write_variable(writer, variable, flags);
}

/* CDO rejects a method that it does not know, and takes "Bicubic" to mean four weights a link. */
static void write_attributes(const struct nc_file *output, const struct weight_layout *layout,
                             const ekman_weights *weights, bool by_area, const char *const names[2])
{
    const struct nc_file_item file = {output->root, NC_FILE_GROUP};
    const bool is_scrip = layout->links.terms != NULL;
    const bool votes = is_scrip && weights->rule == EKMAN_RULE_VOTE;
    nc_file_text(output, file, "title", "Remapping weights from Ekman " EKMAN_VERSION);
    nc_file_text(output, file, "conventions", is_scrip ? "SCRIP" : "NCAR-CSM");
    nc_file_text(output, file, "map_method",
                 votes     ? "Largest area fraction"
                 : by_area ? "Conservative remapping"
                           : "Bilinear remapping");
    nc_file_text(output, file, "normalization", "destarea");
    nc_file_text(output, file, is_scrip ? "source_grid" : "domain_a", names[WEIGHT_SOURCE]);
    nc_file_text(output, file, is_scrip ? "dest_grid" : "domain_b", names[WEIGHT_TARGET]);
    nc_file_numbers(output, file, "ekman_weight_format", NC_FILE_INT, 1,
                    &(double){WEIGHT_FILE_VERSION});
    nc_file_numbers(output, file, "ekman_rule", NC_FILE_INT, 1, &(double){weights->rule});
    nc_file_text(output, file, "ekman_method", weights->method);
}

ekman_status weight_file_write(const struct nc_file *output, const struct weight_layout *layout,
                               const ekman_weights *weights, const ekman_grid *const grids[2],
                               const char *const names[2])
{
    const struct method *method = method_named(weights->method);
    const bool by_area = method != NULL && method->by_area;
    const int64_t largest = MAX(weights->source_size, weights->target_size);
    write_attributes(output, layout, weights, by_area, names);

    struct side sides[2];
    for (int side = 0; side < 2; side++) {
        TRY(prepare_side(grids[side], output->memory, &sides[side]));
        TRY(grid_write_flat(output, grids[side], &layout->sides[side], &sides[side].dimension));
    }

    struct rows rows;
    TRY(flatten_plain(weights, sides[0].cells, sides[0].unmasked, sides[1].cells, output->memory,
                      &rows));
    TRY(write_links(output, &layout->links, &rows, sides[1].cells, largest));
    TRY(write_fractions(output, layout, &rows, sides, by_area));
    if (by_area && grids[WEIGHT_TARGET]->repairs[REPAIR_DUPLICATE] > 0) {
        TRY(write_duplicates(output, &sides[WEIGHT_TARGET]));
    }

    if (weights->form != LINKS_PLAIN) {
        TRY(flatten_masked(weights, sides[0].cells, sides[1].cells, output->memory, &rows));
        TRY(write_links(output, &WEIGHT_OWN_LINKS, &rows, sides[1].cells, largest));
    }
    if (weights->gradients != NULL) {
        TRY(flatten_masked(weights->gradients, sides[0].cells, sides[0].cells, output->memory,
                           &rows));
        TRY(write_links(output, &WEIGHT_OWN_GRADIENTS, &rows, sides[0].cells, largest));
    }
    return EKMAN_OK;
}

static ekman_status write_for_caller(const ekman_weights *weights, const ekman_grid *source,
                                     const ekman_grid *target, const char *layout_name,
                                     const char *path)
{
    ekman_runtime *runtime = weights->runtime;
    const struct weight_layout *layout;
    TRY(REQUIRE_SAME_RUNTIME(weights, source));
    TRY(REQUIRE_SAME_RUNTIME(weights, target));
    TRY(REQUIRE(&runtime->fault, path));
    TRY(weight_layout_find(&runtime->fault, layout_name, &layout));
    if (weights->source_size != source->distribution->global_size ||
        weights->target_size != target->distribution->global_size) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the weights lead from %" PRId64 " cells to %" PRId64
                    ", and the grids have other sizes",
                    weights->source_size, weights->target_size);
    }

    struct nc_file *output;
    TRY(nc_file_create_at(runtime, runtime->scratch, path, &output));
    TRY(weight_file_write(output, layout, weights, (const ekman_grid *const[]){source, target},
                          (const char *const[]){source->summary, target->summary}));
    return nc_file_commit(output);
}

ekman_status ekman_weights_write(const ekman_weights *weights, const ekman_grid *source,
                                 const ekman_grid *target, const char *layout, const char *path)
{
    if (weights == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    runtime_enter(weights->runtime);
    return runtime_leave(weights->runtime, write_for_caller(weights, source, target, layout, path),
                         NULL);
}
