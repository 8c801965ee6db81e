/* The portable kernels for sums, means and votes, and the choice of the fastest kernel. */
#include "plan/kernel.h"

#include <math.h>
#include <string.h>

ALWAYS_INLINE void sum_rows(struct kernel_task task, ekman_type type, const int32_t *rows,
                            int32_t count, int level)
{
    const struct csr_matrix *matrix = &task.matrix;
    for (int32_t i = 0; i < count; i++) {
        const int32_t row = rows[i];
        double sum = 0;
        double coverage = 0;
        bool any = false;
        for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
            const double value =
                strided_load(task.source.values, type,
                             strided_offset(&task.source, matrix->columns[link], level));
            if (kernel_is_valid(value, task.missing)) {
                sum += matrix->weights[link] * value;
                coverage += matrix->weights[link];
                any = true;
            }
        }

        const bool has_value = any && coverage >= kernel_threshold(&task, row);
        const bool divides = has_value && task.rule != EKMAN_RULE_SUM;
        kernel_store(&task, type, row, level, has_value, divides ? sum / coverage : sum, coverage);
    }
}

void kernel_portable(const struct kernel_task *task, const int32_t *rows, int32_t count)
{
    for (int level = 0; level < task->source.levels; level++) {
        if (task->source.type == EKMAN_FLOAT) {
            sum_rows(*task, EKMAN_FLOAT, rows, count, level);
        } else {
            sum_rows(*task, EKMAN_DOUBLE, rows, count, level);
        }
    }
}

int kernel_widest_lanes(void)
{
#ifdef EKMAN_HAVE_X86_KERNELS
    return __builtin_cpu_supports("avx512f") ? 8 : __builtin_cpu_supports("avx2") ? 4 : 1;
#else
    return 1;
#endif
}

kernel_function *kernel_choose(enum link_form form, int levels)
{
    if (form != LINKS_PLAIN) {
        return form == LINKS_SMOOTH    ? kernel_smooth
               : form == LINKS_SLOPED  ? kernel_sloped
               : form == LINKS_LIMITER ? kernel_limit
                                       : kernel_gradient;
    }
#ifdef EKMAN_HAVE_X86_KERNELS
    const int lanes = MIN(levels, kernel_widest_lanes());
    if (lanes >= 4) {
        return lanes >= 8 ? kernel_avx512 : kernel_avx2;
    }
#endif
    (void)levels;
    return kernel_portable;
}

size_t kernel_vote_table_size(int64_t row_length)
{
    size_t size = 2;
    while (size < 2 * (size_t)row_length) {
        size *= 2;
    }
    return size;
}

/* The classes are in a hash table, so that a long row of distinct values takes linear time. */
static struct class_weight *find_class(struct class_weight *classes, size_t size, double value)
{
    const double unsigned_zero = value + 0.0;
    uint64_t bits;
    memcpy(&bits, &unsigned_zero, sizeof bits);
    size_t slot = (size_t)(((bits ^ bits >> 32) * 0x9e3779b97f4a7c15U) >> 32) & (size - 1);
    while (!isnan(classes[slot].value) && classes[slot].value != value) {
        slot = (slot + 1) & (size - 1);
    }
    classes[slot].value = unsigned_zero;
    return &classes[slot];
}

/* Weights are compared as floats, so that rounding does not break a tie. */
static bool beats(struct class_weight a, struct class_weight b)
{
    return (float)a.weight > (float)b.weight ||
           ((float)a.weight == (float)b.weight && a.value < b.value);
}

static void vote(const struct kernel_task *task, int32_t row, int level,
                 struct class_weight *classes)
{
    const struct csr_matrix *matrix = &task->matrix;
    const size_t size = kernel_vote_table_size(matrix->starts[row + 1] - matrix->starts[row]);
    for (size_t slot = 0; slot < size; slot++) {
        classes[slot] = (struct class_weight){.value = (double)NAN};
    }

    double coverage = 0;
    for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
        const double value = strided_get(&task->source, matrix->columns[link], level);
        if (kernel_is_valid(value, task->missing)) {
            find_class(classes, size, value)->weight += matrix->weights[link];
            coverage += matrix->weights[link];
        }
    }

    struct class_weight winner = {.weight = -(double)INFINITY};
    for (size_t slot = 0; slot < size; slot++) {
        if (!isnan(classes[slot].value) && beats(classes[slot], winner)) {
            winner = classes[slot];
        }
    }
    kernel_store(task, task->target.type, row, level, coverage >= kernel_threshold(task, row),
                 winner.value, coverage);
}

void kernel_vote(const struct kernel_task *task, const int32_t *rows, int32_t count,
                 struct class_weight *classes)
{
    for (int level = 0; level < task->source.levels; level++) {
        for (int32_t i = 0; i < count; i++) {
            vote(task, rows[i], level, classes);
        }
    }
}
