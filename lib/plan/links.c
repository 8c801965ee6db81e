/* Creates weights, and collects their links in blocks. */
#include "plan/links.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "comm/collective.h"

/* These sizes count links. Allocations start small, and grow until they fill huge pages. They are
 * cut into blocks, which are short so that their targets lie close together. */
enum {
    FIRST_ALLOCATION = 1 << 10,
    LARGEST_ALLOCATION = 1 << 19,
    LONGEST_BLOCK = 1 << 14,
};

ekman_status links_check_rule(struct fault *fault, ekman_rule rule)
{
    if ((unsigned)rule > EKMAN_RULE_VOTE) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "%d is not a row rule", (int)rule);
    }
    return EKMAN_OK;
}

ekman_status links_create(ekman_runtime *runtime, struct arena *owner, int64_t source_size,
                          int64_t target_size, ekman_rule rule, enum link_form form,
                          ekman_weights **weights)
{
    static const int TERMS[] = {[LINKS_PLAIN] = 1,    [LINKS_SMOOTH] = 2,  [LINKS_SLOPED] = 3,
                                [LINKS_GRADIENT] = 3, [LINKS_LIMITER] = 3, [LINKS_OFFSET] = 2};
    struct arena *memory;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, *weights, 1));
    **weights = (ekman_weights){.memory = memory,
                                .runtime = runtime,
                                .source_size = source_size,
                                .target_size = target_size,
                                .rule = rule,
                                .form = form,
                                .terms = TERMS[form]};
    return EKMAN_OK;
}

bool links_flush(struct link_writer *writer, bool more)
{
    ekman_weights *weights = writer->weights;
    bool is_ok = true;
#pragma omp critical(links)
    is_ok = weights->runtime->fault.status == EKMAN_OK &&
            (writer->block.count == 0 ||
             LIST_ADD(weights->memory, weights->blocks, writer->block) == EKMAN_OK);

    const size_t size = links_size(weights->terms);
    char *links = NULL;
    writer->available = is_ok && more ? writer->available - writer->block.count : 0;
    if (writer->available > 0) {
        links = writer->block.links + writer->block.count * size;
    } else if (is_ok && more) {
        writer->allocated = CLAMP(8 * writer->allocated, FIRST_ALLOCATION, LARGEST_ALLOCATION);
        links = arena_allocate(weights->memory, writer->allocated, size);
        writer->available = links != NULL ? writer->allocated : 0;
    }
    writer->block = (struct link_block){.links = links, .stride = size, .lowest_target = INT64_MAX};
    writer->capacity = MIN(writer->available, LONGEST_BLOCK);
    return links != NULL;
}

static ekman_status check_link(const ekman_weights *weights, int64_t source, int64_t target,
                               double value)
{
    const bool in_range = source >= 0 && source < weights->source_size && target >= 0 &&
                          target < weights->target_size;
    if (!in_range || !isfinite(value)) {
        return FAIL(&weights->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the link from source %" PRId64 " of %" PRId64 " to target %" PRId64
                    " of %" PRId64 " has %s",
                    source, weights->source_size, target, weights->target_size,
                    in_range ? "a weight that is not finite" : "an index out of range");
    }
    return EKMAN_OK;
}

static ekman_status create_from_arrays(ekman_runtime *runtime, int64_t source_size,
                                       int64_t target_size, int64_t count, const int64_t *sources,
                                       const int64_t *targets, const double *values,
                                       ekman_rule rule, ekman_weights **weights)
{
    TRY(links_check_rule(&runtime->fault, rule));
    if (count < 0 || (count > 0 && (sources == NULL || targets == NULL || values == NULL))) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the count of links is negative, or one of their arrays is null");
    }
    TRY(collective_check_same(runtime, source_size, "the source size of weights"));
    TRY(collective_check_same(runtime, target_size, "the target size of weights"));
    TRY(collective_check_same(runtime, rule, "the rule of weights"));
    TRY(links_create(runtime, runtime->scratch, source_size, target_size, rule, LINKS_PLAIN,
                     weights));

    struct link_writer writer = {.weights = *weights};
    for (int64_t i = 0; i < count; i++) {
        TRY(check_link(*weights, sources[i], targets[i], values[i]));
        links_add(&writer, targets[i], sources[i], values[i]);
    }
    links_flush(&writer, false);
    return runtime->fault.status;
}

ekman_status ekman_weights_create(ekman_runtime *runtime, int64_t source_size, int64_t target_size,
                                  int64_t count, const int64_t *sources, const int64_t *targets,
                                  const double *values, ekman_rule rule, ekman_weights **weights)
{
    RETURN_NEW_HANDLE(runtime, weights,
                      create_from_arrays(runtime, source_size, target_size, count, sources, targets,
                                         values, rule, weights));
}

void ekman_weights_destroy(ekman_weights **weights)
{
    DESTROY_HANDLE(weights);
}
