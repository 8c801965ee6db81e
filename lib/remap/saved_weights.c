/* Reading, computing and saving weights, and telling when a file is for other grids. */
#include "remap/saved_weights.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comm/collective.h"
#include "grid/cells/fingerprint.h"
#include "io/weight_file/weight_file.h"
#include "plan/exchange.h"

static const char *const FINGERPRINT_NAMES[] = {"ekman_source_fingerprint",
                                                "ekman_target_fingerprint"};

struct request {
    const struct remap_side *sides;
    const struct weight_options *options;
    ekman_runtime *runtime;
    struct arena *scratch;
    const char *path;
    char fingerprints[2][17]; /* in hexadecimal */
};

static ekman_status name_file(struct request *request)
{
    for (int side = 0; side < 2; side++) {
        uint64_t fingerprint = request->sides[side].fingerprint;
        if (fingerprint == 0) {
            TRY(fingerprint_grid(request->sides[side].grid, &fingerprint));
        }
        (void)snprintf(request->fingerprints[side], sizeof request->fingerprints[side],
                       "%016" PRIx64, fingerprint);
    }

    char *name = NULL;
    TRY(text_append(request->scratch, &name, "ekman_weights_%s_%s_%s.nc",
                    request->options->method->name, request->fingerprints[0],
                    request->fingerprints[1]));
    request->path = request->path != NULL ? request->path : name;
    return EKMAN_OK;
}

/* Ekman's files have no links for masked cells, so they do not serve a grid that masks fewer. */
static ekman_status masks_more(const struct request *request, const struct weight_file *file,
                               int side, bool *does)
{
    const ekman_grid *grid = request->sides[side].grid;
    double *mask;
    int64_t count = 0;
    TRY(weight_file_cells(file, file->layout->sides[side].mask, grid->distribution,
                          request->scratch, &mask));
    for (int32_t cell = 0; cell < grid->distribution->count && mask != NULL; cell++) {
        count += mask[cell] == 0 && grid_is_source(grid, cell);
    }
    TRY(collective_add(grid->runtime, &count, 1));
    *does = count > 0;
    return EKMAN_OK;
}

/* If the file is stale, `*reason` says what else it was made for, and what to do. */
static ekman_status check_stale(const struct request *request, const struct weight_file *file,
                                char **reason)
{
    static const char *const UNNAMED[] = {"the source grid", "the target grid"};
    const struct weight_options *options = request->options;
    for (int side = 0; side < 2; side++) {
        const char *stored =
            attributes_text(dataset_attributes(file->dataset), FINGERPRINT_NAMES[side]);
        bool differs = stored != NULL && !text_is_one_of(stored, request->fingerprints[side]);
        if (stored == NULL && file->is_own) {
            TRY(masks_more(request, file, side, &differs));
        }
        if (differs) {
            const char *label = request->sides[side].label;
            return text_append(request->scratch, reason,
                               "other cells, or another mask, than those of %s; with "
                               "mode=\"read_or_compute\" they are computed again",
                               label != NULL ? label : UNNAMED[side]);
        }
    }
    if (file->is_own && file->method != NULL && file->method != options->method &&
        !options->takes_any_method) {
        return text_append(request->scratch, reason,
                           "the method %s, not %s; to use them, set method=\"%s\"",
                           file->method->name, options->method->name, file->method->name);
    }
    return EKMAN_OK;
}

/* `*weights` stays null if they are to be computed instead. */
static ekman_status read_weights(const struct request *request, struct arena *owner,
                                 ekman_weights **weights, bool *are_from_xios)
{
    const enum weight_mode mode = request->options->mode;
    int64_t is_absent = mode == WEIGHTS_READ_OR_COMPUTE && access(request->path, F_OK) != 0;
    TRY(collective_max(request->runtime, &is_absent, 1));
    if (is_absent) {
        return EKMAN_OK;
    }

    struct weight_file file;
    char *reason = NULL;
    TRY(weight_file_open(request->runtime, request->scratch, request->path, &file));
    if (mode != WEIGHTS_GIVEN) {
        TRY(check_stale(request, &file, &reason));
    }
    if (reason == NULL) {
        *are_from_xios = text_is_one_of(file.layout->name, "xios");
        return weight_file_read(&file, request->sides[0].grid, request->sides[1].grid, owner,
                                weights);
    }
    return mode == WEIGHTS_READ_OR_COMPUTE
               ? EKMAN_OK
               : FAIL(&request->runtime->fault, EKMAN_ERROR_INPUT,
                      "the weights in %s were made for %s", request->path, reason);
}

/* A slip in the name of the weight file must not destroy a model's input. */
static ekman_status check_replaceable(const struct request *request)
{
    struct stat found;
    if (stat(request->path, &found) != 0 || found.st_size == 0) {
        return EKMAN_OK;
    }

    struct arena *scratch;
    struct weight_file file;
    TRY(arena_create(request->scratch, &scratch));
    const ekman_status status = weight_file_open(request->runtime, scratch, request->path, &file);
    arena_destroy(scratch);
    if (status == EKMAN_OK || status == EKMAN_ERROR_MEMORY) {
        return status;
    }
    fault_clear(&request->runtime->fault);
    return FAIL(&request->runtime->fault, EKMAN_ERROR_INPUT,
                "%s exists and is not a weight file, so the weights are not written over it; "
                "remove it, or give another weight_filename",
                request->path);
}

static ekman_status write_weights(const struct request *request, const ekman_weights *weights)
{
    ekman_runtime *runtime = request->runtime;
    const ekman_grid *const grids[] = {request->sides[0].grid, request->sides[1].grid};
    const struct weight_layout *layout;
    struct atomic_file *atomic_file = NULL;
    struct nc_file *output;
    TRY(weight_layout_find(&runtime->fault, "esmf", &layout));
    if (runtime->rank == 0) {
        TRY(check_replaceable(request));
        TRY(atomic_file_begin(request->scratch, request->path, &atomic_file));
    }
    TRY(nc_file_create(runtime, request->scratch, atomic_file, &output));
    for (int side = 0; side < 2; side++) {
        nc_file_text(output, (struct nc_file_item){output->root, NC_FILE_GROUP},
                     FINGERPRINT_NAMES[side], request->fingerprints[side]);
    }
    TRY(weight_file_write(output, layout, weights, grids,
                          (const char *const[]){grids[0]->summary, grids[1]->summary}));
    return nc_file_commit(output);
}

static ekman_status compute_weights(const struct request *request, struct arena *owner,
                                    ekman_weights **weights)
{
    const struct remap_side *sides = request->sides;
    const struct method *method = request->options->method;
    for (int side = 0; side < 2 && method->by_area; side++) {
        if (sides[side].label != NULL && grid_corner_count(sides[side].grid) == 0) {
            return FAIL(&request->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s has points but no cell corners, which the %s method needs; give it "
                        "bounds, or use method=\"bilinear\", \"nearest\" or \"idw\"",
                        sides[side].label, method->name);
        }
    }
    TRY(method_compute(method, sides[0].grid, sides[1].grid, request->options->keeps_slivers, owner,
                       weights));
    return request->options->writes ? write_weights(request, *weights) : EKMAN_OK;
}

/* Fetches the area of the cell at one end of each link, in the order of the links. */
static ekman_status fetch_areas(const struct request *request, const ekman_weights *weights,
                                int side, double **fetched)
{
    const ekman_grid *grid = request->sides[side].grid;
    LIST(int64_t) indices = {0};
    for (size_t b = 0; b < weights->blocks.count; b++) {
        const struct link_block *block = &weights->blocks.items[b];
        for (size_t i = 0; i < block->count; i++) {
            TRY(LIST_ADD(request->scratch, indices,
                         side == REMAP_SOURCE ? links_source(block, i) : links_target(block, i)));
        }
    }
    double *areas;
    TRY(ALLOCATE(request->scratch, areas, grid->distribution->count));
    TRY(ALLOCATE(request->scratch, *fetched, indices.count));
    grid_areas(grid, areas);
    TRY(exchange_fetch(grid->distribution, areas, 1, indices.items, (int64_t)indices.count,
                       *fetched));
    arena_free(indices.items);
    return EKMAN_OK;
}

/* Converts fractions of the target's area into fractions of the source's. */
static ekman_status weigh_quantities(const struct request *request, const ekman_weights *weights)
{
    double *sources;
    double *targets;
    TRY(fetch_areas(request, weights, REMAP_SOURCE, &sources));
    TRY(fetch_areas(request, weights, REMAP_TARGET, &targets));
    for (size_t b = 0; b < weights->blocks.count; b++) {
        for (size_t i = 0; i < weights->blocks.items[b].count; i++, sources++, targets++) {
            double *terms = links_at(&weights->blocks.items[b], i)->weights;
            for (int term = 0; term < weights->terms; term++) {
                terms[term] *= *sources > 0 && *targets > 0 ? *targets / *sources : 0;
            }
        }
    }
    return EKMAN_OK;
}

ekman_status saved_weights_get(const struct remap_side sides[2],
                               const struct weight_options *options, struct arena *owner,
                               ekman_weights **weights)
{
    struct request request = {sides, options, sides[0].grid->runtime, .path = options->path};
    TRY(arena_create(request.runtime->scratch, &request.scratch));
    if (weight_options_use_file(options) && options->mode != WEIGHTS_GIVEN) {
        TRY(name_file(&request));
    }

    bool are_from_xios = false;
    *weights = NULL;
    if (options->mode != WEIGHTS_COMPUTE) {
        struct request reading = request;
        TRY(arena_create(request.scratch, &reading.scratch));
        TRY(read_weights(&reading, owner, weights, &are_from_xios));
        arena_destroy(reading.scratch); /* which closes a stale file before it is replaced */
    }
    if (*weights == NULL) {
        TRY(compute_weights(&request, owner, weights));
    }

    /* XIOS saves weights that are for quantities already. */
    if (options->is_quantity && !are_from_xios) {
        TRY(weigh_quantities(&request, *weights));
    }
    arena_destroy(request.scratch);
    return EKMAN_OK;
}
