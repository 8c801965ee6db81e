/* Reading, computing and writing the weights of <interpolate_domain> and <coupling>. */
#include "flow/transform/weight_store.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "comm/collective.h"
#include "flow/element/node_query.h"
#include "io/weight_file/weight_file.h"

static const char *const FINGERPRINT_NAMES[] = {"ekman_source_fingerprint",
                                                "ekman_target_fingerprint"};

struct weight_request weight_request_read(const struct config_node *node,
                                          const struct element *source,
                                          const struct element *target, const struct method *method)
{
    const bool reads = config_is(node, "mode", "read");
    return (struct weight_request){.domains = {source, target},
                                   .method = method,
                                   .takes_any_method = reads && config_get(node, "method") == NULL,
                                   .mode = reads ? WEIGHTS_READ
                                           : config_is(node, "mode", "read_or_compute")
                                               ? WEIGHTS_READ_OR_COMPUTE
                                               : WEIGHTS_COMPUTE,
                                   .writes = config_flag(node, "write_weight", false),
                                   .path = config_text(node, "weight_filename")};
}

bool weight_request_serves(const struct weight_request *known, const struct weight_request *wanted)
{
    const bool uses_file = wanted->mode != WEIGHTS_COMPUTE || wanted->writes;
    const char *known_path = known->path != NULL ? known->path : "";
    return known->method == wanted->method && known->mode == wanted->mode &&
           known->takes_any_method == wanted->takes_any_method &&
           (known->writes || !wanted->writes) &&
           (!uses_file || strcmp(known_path, wanted->path != NULL ? wanted->path : "") == 0);
}

struct hexadecimal {
    char text[17];
};

static struct hexadecimal fingerprint_of(const struct weight_request *request, int side)
{
    struct hexadecimal digits;
    (void)snprintf(digits.text, sizeof digits.text, "%016" PRIx64,
                   request->domains[side]->grid_fingerprint);
    return digits;
}

/* Ekman's files lack the links of masked cells, so they do not serve a grid that masks fewer. */
static ekman_status lacks_cells(const struct weight_file *file, int side, const ekman_grid *grid,
                                struct arena *scratch, bool *lacks)
{
    const ekman_distribution *cells = grid->distribution;
    double *mask;
    int64_t count = 0;
    TRY(weight_file_cells(file, file->layout->sides[side].mask, cells, scratch, &mask));
    for (int32_t cell = 0; cell < cells->count && mask != NULL; cell++) {
        count += mask[cell] == 0 && grid_is_source(grid, cell);
    }
    TRY(collective_add(grid->runtime, &count, 1));
    *lacks = count > 0;
    return EKMAN_OK;
}

/* `*reason` says why a file is not for this request, or is null. */
static ekman_status judge(const struct weight_request *request, const struct weight_file *file,
                          struct arena *scratch, char **reason)
{
    const attribute_list *attributes = dataset_attributes(file->dataset);
    *reason = NULL;
    for (int side = 0; side < 2 && *reason == NULL; side++) {
        const char *stored = attributes_text(attributes, FINGERPRINT_NAMES[side]);
        bool differs = stored != NULL && strcmp(stored, fingerprint_of(request, side).text) != 0;
        if (stored == NULL && file->is_own) {
            TRY(lacks_cells(file, side, request->domains[side]->grid, scratch, &differs));
        }
        if (differs) {
            TRY(text_append(scratch, reason, "other cells, or another mask, than those of %s",
                            node_query_label(request->domains[side]).text));
        }
    }
    if (*reason == NULL && file->is_own && file->method != NULL &&
        file->method != request->method && !request->takes_any_method) {
        TRY(text_append(scratch, reason, "the method %s, not %s", file->method->name,
                        request->method->name));
    }
    return EKMAN_OK;
}

/* `*weights` stays null if they are to be computed instead. */
static ekman_status try_reading(const struct weight_request *request, const char *path,
                                struct arena *owner, ekman_weights **weights, bool *are_xios)
{
    const ekman_grid *source = request->domains[0]->grid;
    ekman_runtime *runtime = source->runtime;
    const bool may_compute = request->mode == WEIGHTS_READ_OR_COMPUTE;
    int64_t is_absent = may_compute && access(path, F_OK) != 0;
    TRY(collective_max(runtime, &is_absent, 1));
    if (is_absent) {
        return EKMAN_OK;
    }

    struct arena *scratch;
    struct weight_file file;
    char *reason;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(weight_file_open(runtime, scratch, path, &file));
    TRY(judge(request, &file, scratch, &reason));
    if (reason != NULL && !may_compute) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "the weights in %s were made for %s; with mode=\"read_or_compute\" they are "
                    "made anew",
                    path, reason);
    }
    if (reason == NULL) {
        TRY(weight_file_read(&file, source, request->domains[1]->grid, owner, weights));
        *are_xios = text_is_one_of(file.layout->name, "xios");
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

static ekman_status write_weights(const struct weight_request *request, const char *path,
                                  const ekman_weights *weights)
{
    ekman_runtime *runtime = weights->runtime;
    const ekman_grid *const grids[] = {request->domains[0]->grid, request->domains[1]->grid};
    const struct weight_layout *layout;
    struct arena *scratch;
    struct atomic_file *atomic_file = NULL;
    struct nc_file *output;
    TRY(weight_layout_find(&runtime->fault, "esmf", &layout));
    TRY(arena_create(runtime->scratch, &scratch));
    if (runtime->rank == 0) {
        TRY(atomic_file_begin(scratch, path, &atomic_file));
    }
    TRY(nc_file_create(runtime, scratch, atomic_file, &output));
    for (int side = 0; side < 2; side++) {
        nc_file_text(output, (struct nc_file_item){output->root, NC_FILE_GROUP},
                     FINGERPRINT_NAMES[side], fingerprint_of(request, side).text);
    }
    TRY(weight_file_write(output, layout, weights, grids,
                          (const char *const[]){grids[0]->summary, grids[1]->summary}));
    TRY(nc_file_commit(output));
    arena_destroy(scratch);
    return EKMAN_OK;
}

static ekman_status check_corners(const struct weight_request *request, struct fault *fault)
{
    for (int side = 0; side < 2 && request->method->by_area; side++) {
        if (grid_corner_count(request->domains[side]->grid) == 0) {
            return FAIL(fault, EKMAN_ERROR_INPUT,
                        "%s has points but no cell corners, which the %s method needs; give it "
                        "bounds, or use method=\"bilinear\", \"nearest\" or \"idw\"",
                        node_query_label(request->domains[side]).text, request->method->name);
        }
    }
    return EKMAN_OK;
}

ekman_status weight_store_get(const struct weight_request *request, struct arena *owner,
                              ekman_weights **weights, bool *are_xios)
{
    char *own_name = NULL;
    TRY(text_append(owner, &own_name, "ekman_weights_%s_%s_%s.nc", request->method->name,
                    fingerprint_of(request, 0).text, fingerprint_of(request, 1).text));
    const char *path = request->path != NULL ? request->path : own_name;

    *weights = NULL;
    *are_xios = false;
    if (request->mode != WEIGHTS_COMPUTE) {
        TRY(try_reading(request, path, owner, weights, are_xios));
    }
    if (*weights != NULL) {
        return EKMAN_OK;
    }
    TRY(check_corners(request, arena_fault(owner)));
    TRY(method_compute(request->method, request->domains[0]->grid, request->domains[1]->grid, owner,
                       weights));
    return request->writes ? write_weights(request, path, *weights) : EKMAN_OK;
}
