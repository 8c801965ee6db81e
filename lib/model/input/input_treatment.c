/* Treating a field that is read as its metadata say. The model's ranks read its mask and its
 * fraction themselves, even if servers read the field. */
#include <math.h>
#include <string.h>

#include "model/input/forcing_internal.h"

ekman_status input_treatment_plan(const struct input_remap_request *request,
                                  struct input_remap **remap)
{
    struct forcing_field *field = request->input->forcing_field;
    struct forcing *forcing = field->forcing;
    struct remap_choice choice = {0};
    TRY(remap_choose(&forcing->metadata, request, &choice));
    choice.options.weights.keeps_slivers = choice.treatment.kind == TREATMENT_AMOUNT;
    const ekman_status status =
        input_remap_find(&forcing->metadata, request, &choice, &forcing->moving_remaps, remap);
    const struct config_node *entry = request->input->entry;
    TRY(config_add_context(
        entry->config, entry->place,
        fault_add_context(&forcing->graph->runtime->fault, status, config_label(entry).text)));
    if (choice.has_weights) {
        field->is_treated = true;
        field->treatment = choice.treatment;
        (void)treated_follow_sums((*remap)->remapper, &field->treatment);
    }
    return EKMAN_OK;
}

static ekman_status open_companions(const struct input *input, const char *path)
{
    struct forcing_field *field = input->forcing_field;
    struct record_reader *file = &field->companion_file;
    if (file->path != NULL && strcmp(file->path, path) == 0) {
        return EKMAN_OK;
    }
    TRY(record_reader_open(file, &field->forcing->datasets, field->forcing->companion_memory, path,
                           input->name, &field->file_index.roles));
    return companion_reader_open(&field->treatment.companions, &file->reader, &field->companions);
}

/* Only the first record is searched. */
static ekman_status warn_of_fill(const struct input *input, const struct treated_arrays *arrays,
                                 int32_t cells)
{
    struct forcing_field *field = input->forcing_field;
    ekman_runtime *runtime = field->forcing->graph->runtime;
    double fill;
    field->was_searched = true;
    TRY(slice_find_fill(runtime, &arrays->source, arrays->source.levels - 1, cells, &fill));
    if (!isnan(fill) && runtime->rank == 0) {
        cluster_log(field->forcing->cluster, EKMAN_EVENT_WARNING, SLICE_FILL_WARNING, input->name,
                    fill);
    }
    return EKMAN_OK;
}

ekman_status input_treatment_apply(const struct input *input, struct record_name name,
                                   struct treated_arrays *arrays)
{
    struct forcing_field *field = input->forcing_field;
    const struct treatment *treatment = &field->treatment;
    if (!field->is_treated) {
        return EKMAN_OK;
    }
    const ekman_grid *grid = field->remaps[0]->remapper->entry->sides[REMAP_SOURCE].grid;
    const int32_t cells = grid->distribution->count;
    if (treatment->companions.part != NULL) {
        TRY(ALLOCATE(grid->runtime->scratch, arrays->parts,
                     (int64_t)cells * arrays->source.levels));
    }
    if (companions_exist(&treatment->companions)) {
        TRY(open_companions(input, name.path));
        struct hyperslab levels = field->companion_file.levels;
        if (field->companion_file.record >= 0) {
            levels.start[field->companion_file.record] = (size_t)name.record;
        }
        TRY(companion_reader_apply(field->companions, &levels, grid, &arrays->source,
                                   arrays->parts));
    }
    return !field->was_searched && treatment_mixes(treatment) ? warn_of_fill(input, arrays, cells)
                                                              : EKMAN_OK;
}
