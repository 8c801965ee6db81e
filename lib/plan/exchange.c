/* Runs a plan: packs, starts the messages, computes the inner rows, waits, computes the rest. */
#include "plan/exchange.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

#include "comm/collective.h"
#include "plan/limiter.h"

enum {
    MAX_LEVELS = 1 << 24,  /* so that a cell's bytes can be counted in an int */
    LINKS_PER_TILE = 8192, /* a tile of the matrix stays in cache while the levels pass over it */
};

/* Returns the part of a buffer that holds one message. Rows read whole cells, so their levels are
 * contiguous; a copy keeps the caller's layout, so that packing is a plain memcpy. */
static struct strided_array message_array(const ekman_exchange *exchange, void *buffer,
                                          const struct message *message)
{
    const struct strided_array *shape = &exchange->task.source;
    const size_t cell_size = (size_t)shape->levels * strided_value_size(shape->type);
    return strided_array_of(
        (char *)buffer + (size_t)message->first_slot * cell_size, shape->type, shape->levels,
        exchange->plan->is_copy ? exchange->layout : EKMAN_LEVELS_FASTEST, message->slot_count);
}

static void free_requests(void *subject)
{
    ekman_exchange *exchange = subject;
    int finalised = 0;
    MPI_Finalized(&finalised);
    if (finalised) {
        return;
    }
    if (exchange->is_running) {
        /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): they are persistent */
        MPI_Waitall(exchange->request_count, exchange->requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < exchange->request_count; i++) {
        MPI_Request_free(&exchange->requests[i]);
    }
}

/* Creates a persistent request for each message to or from another rank. */
static ekman_status add_requests(ekman_exchange *exchange, const struct messages *messages,
                                 void *buffer, MPI_Datatype cell, int tag)
{
    ekman_runtime *runtime = exchange->runtime;
    const bool sending = messages == &exchange->plan->pattern.sends;
    for (size_t i = 0; i < messages->list.count; i++) {
        const struct message *message = &messages->list.items[i];
        if (message->rank == runtime->rank) {
            continue;
        }
        void *place = message_array(exchange, buffer, message).values;
        MPI_Request *request = &exchange->requests[exchange->request_count];
        const int code = sending ? MPI_Send_init(place, message->slot_count, cell, message->rank,
                                                 tag, runtime->comm, request)
                                 : MPI_Recv_init(place, message->slot_count, cell, message->rank,
                                                 tag, runtime->comm, request);
        TRY(runtime_check_mpi(runtime, code));
        exchange->request_count++;
    }
    return EKMAN_OK;
}

static ekman_status make_requests(ekman_exchange *exchange, size_t cell_size, int tag)
{
    const struct messages *receives = &exchange->plan->pattern.receives;
    const struct messages *sends = &exchange->plan->pattern.sends;
    MPI_Datatype cell;
    TRY(collective_item_type(exchange->runtime, exchange->memory, cell_size, &cell));
    exchange->requests = arena_allocate(exchange->memory, receives->list.count + sends->list.count,
                                        sizeof(MPI_Request));
    TRY(ARENA_STATUS(exchange->requests));
    TRY(arena_defer(exchange->memory, free_requests, exchange));

    TRY(add_requests(exchange, receives, exchange->receive_buffer, cell, tag));
    return add_requests(exchange, sends, exchange->send_buffer, cell, tag);
}

static ekman_status use_rule(ekman_exchange *exchange, ekman_rule rule)
{
    if (rule == EKMAN_RULE_VOTE && exchange->plan->matrix.form != LINKS_PLAIN) {
        return FAIL(&exchange->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "weights of higher order cannot be used for a vote");
    }
    if (rule == EKMAN_RULE_VOTE && exchange->class_weights == NULL) {
        exchange->class_weight_threads = exchange->runtime->threads;
        TRY(ALLOCATE(exchange->memory, exchange->class_weights,
                     (size_t)exchange->class_weight_threads *
                         kernel_vote_table_size(exchange->plan->longest_row)));
    }
    exchange->task.rule = rule;
    return EKMAN_OK;
}

/* Creates an exchange without its buffers and requests. */
static ekman_status allocate(const ekman_plan *plan, ekman_type type, int levels,
                             ekman_layout layout, struct arena *owner, ekman_exchange **exchange)
{
    struct arena *memory;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, *exchange, 1));
    **exchange = (ekman_exchange){
        .memory = memory,
        .runtime = plan->runtime,
        .plan = plan,
        .layout = layout,
        .task = {.matrix = plan->matrix,
                 .missing = (double)NAN,
                 .min_coverage = -1,
                 .source = strided_array_of(NULL, type, levels, layout, plan->source_count),
                 .target = strided_array_of(NULL, type, levels, layout, plan->target_count)}};
    return use_rule(*exchange, plan->rule);
}

/* Allocates the slopes, which the previous exchange writes and this exchange reads. */
static ekman_status add_slopes(ekman_exchange *exchange)
{
    const int32_t count = exchange->plan->slopes->target_count;
    const bool are_fits = exchange->plan->matrix.form == LINKS_LIMITER;
    const int levels =
        (are_fits ? CELL_FIT_DOUBLES : CELL_PLANE_DOUBLES) * exchange->task.target.levels;
    exchange->task.source =
        strided_array_of(NULL, EKMAN_DOUBLE, levels, EKMAN_LEVELS_FASTEST, count);
    exchange->previous->task.target = exchange->task.source;
    return ALLOCATE(exchange->memory, exchange->slopes, (int64_t)levels * count);
}

ekman_status exchange_create_async(const ekman_plan *plan, int levels, struct arena *owner,
                                   ekman_exchange **exchange)
{
    TRY(allocate(plan, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, owner, exchange));
    if (plan->slopes == NULL) {
        return EKMAN_OK;
    }
    TRY(exchange_create_async(plan->slopes, levels, (*exchange)->memory, &(*exchange)->previous));
    return add_slopes(*exchange);
}

ekman_status exchange_create(const ekman_plan *plan, ekman_type type, int levels,
                             ekman_layout layout, struct arena *owner, ekman_exchange **exchange)
{
    ekman_runtime *runtime = plan->runtime;
    if ((unsigned)type > EKMAN_DOUBLE || (unsigned)layout > EKMAN_LEVELS_FASTEST) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT, "unknown value type or layout");
    }
    if (levels < 1 || levels > MAX_LEVELS) {
        return FAIL(&runtime->fault, levels < 1 ? EKMAN_ERROR_ARGUMENT : EKMAN_ERROR_LIMIT,
                    "an exchange has from 1 to %d levels, not %d", MAX_LEVELS, levels);
    }
    TRY(collective_check_same(runtime, ((int64_t)levels * 2 + type) * 2 + layout,
                              "the type, levels or layout of an exchange"));
    const int tag = runtime_take_tag(runtime);

    ekman_exchange *made;
    TRY(allocate(plan, type, levels, layout, owner, &made));
    struct arena *memory = made->memory;
    if (plan->slopes != NULL) {
        TRY(exchange_create(plan->slopes, type, levels, layout, memory, &made->previous));
        TRY(add_slopes(made));
    }

    const size_t cell_size =
        (size_t)made->task.source.levels * strided_value_size(made->task.source.type);
    made->send_buffer = arena_allocate(memory, (size_t)plan->pattern.sends.slot_count, cell_size);
    made->receive_buffer =
        arena_allocate(memory, (size_t)plan->pattern.receives.slot_count, cell_size);
    TRY(runtime->fault.status);
    if (runtime->size > 1) {
        TRY(make_requests(made, cell_size, tag));
    }
    *exchange = made;
    return runtime_agree(runtime);
}

static ekman_status create_for_caller(const ekman_plan *plan, ekman_type type, int levels,
                                      ekman_layout layout, ekman_exchange **exchange)
{
    TRY(exchange_create(plan, type, levels, layout, plan->runtime->scratch, exchange));
    return arena_keep((*exchange)->memory, plan->memory);
}

ekman_status ekman_exchange_create(const ekman_plan *plan, ekman_type type, int levels,
                                   ekman_layout layout, ekman_exchange **exchange)
{
    RETURN_NEW_HANDLE(RUNTIME_OF(plan), exchange,
                      create_for_caller(plan, type, levels, layout, exchange));
}

void ekman_exchange_destroy(ekman_exchange **exchange)
{
    DESTROY_HANDLE(exchange);
}

static ekman_status check_settable(const ekman_exchange *exchange, bool needs_weights)
{
    if (exchange == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    if (exchange->is_running) {
        return FAIL(runtime_local_fault(exchange->runtime), EKMAN_ERROR_ARGUMENT,
                    "an exchange cannot be changed between its begin and its end");
    }
    if (needs_weights && exchange->plan->is_copy) {
        return FAIL(runtime_local_fault(exchange->runtime), EKMAN_ERROR_ARGUMENT,
                    "a copy plan has no weights, so no rule, no limiter and no coverage");
    }
    return EKMAN_OK;
}

ekman_status ekman_exchange_set_missing(ekman_exchange *exchange, double missing)
{
    TRY(check_settable(exchange, false));
    exchange->task.missing =
        exchange->task.target.type == EKMAN_FLOAT ? (double)(float)missing : missing;
    for (ekman_exchange *stage = exchange->previous; stage != NULL; stage = stage->previous) {
        stage->task.missing = exchange->task.missing;
    }
    return EKMAN_OK;
}

ekman_status ekman_exchange_set_rule(ekman_exchange *exchange, ekman_rule rule)
{
    TRY(check_settable(exchange, true));
    TRY(links_check_rule(runtime_local_fault(exchange->runtime), rule));
    return use_rule(exchange, rule);
}

ekman_status ekman_exchange_set_min_coverage(ekman_exchange *exchange, double fraction)
{
    TRY(check_settable(exchange, true));
    if (!(fraction >= 0 && fraction <= 1)) {
        return FAIL(runtime_local_fault(exchange->runtime), EKMAN_ERROR_ARGUMENT,
                    "the minimum coverage must be from 0 to 1, not %g", fraction);
    }
    exchange->task.min_coverage = fraction;
    return EKMAN_OK;
}

ekman_status ekman_exchange_set_limit(ekman_exchange *exchange, bool limit)
{
    TRY(check_settable(exchange, true));
    for (ekman_exchange *stage = exchange; stage != NULL; stage = stage->previous) {
        stage->task.no_limit = !limit;
    }
    return EKMAN_OK;
}

ekman_status ekman_exchange_set_coverage(ekman_exchange *exchange, void *coverage)
{
    TRY(check_settable(exchange, coverage != NULL));
    exchange->task.coverage = coverage;
    return EKMAN_OK;
}

/* Computes the rows from `first` to `end` in the plan's order. */
static void compute_rows(const ekman_exchange *exchange, struct strided_array source, int32_t first,
                         int32_t end)
{
    const ekman_plan *plan = exchange->plan;
    if (first == end) {
        return;
    }
    struct kernel_task task = exchange->task;
    task.source = source;
    kernel_function *const kernel = kernel_choose(task.matrix.form, source.levels);
    const bool votes = task.rule == EKMAN_RULE_VOTE;

    const int64_t row_length = 1 + plan->matrix.starts[plan->target_count] / plan->target_count;
    const int64_t tile = 1 + LINKS_PER_TILE / row_length;
    int threads = runtime_threads_for(plan->runtime, row_length * (end - first) * source.levels);
    threads = votes ? MIN(threads, exchange->class_weight_threads) : threads;

#pragma omp parallel for schedule(guided) num_threads(threads) if (threads > 1)
    for (int64_t start = first; start < end; start += tile) {
        const int32_t count = (int32_t)MIN(tile, end - start);
        if (votes) {
            const size_t own =
                (size_t)omp_get_thread_num() * kernel_vote_table_size(plan->longest_row);
            kernel_vote(&task, plan->row_order + start, count, exchange->class_weights + own);
        } else {
            kernel(&task, plan->row_order + start, count);
        }
    }
}

/* Without a source, the messages are filled with missing values. */
static void pack(const ekman_exchange *exchange, const struct strided_array *source)
{
    const struct comm_pattern *pattern = &exchange->plan->pattern;
    for (size_t i = 0; i < pattern->sends.list.count; i++) {
        const struct message *message = &pattern->sends.list.items[i];
        struct strided_array packed = message_array(exchange, exchange->send_buffer, message);
        if (message->rank == exchange->runtime->rank) {
            const struct message *own = pattern->receives.list.items;
            while (own->rank != message->rank) {
                own++;
            }
            packed = message_array(exchange, exchange->receive_buffer, own);
        }

        if (source->values == NULL) {
            strided_fill(&packed, 0, message->slot_count, exchange->task.missing);
        } else {
            strided_move(source, &packed, pattern->sends.moves.items + message->first_move,
                         message->move_count);
        }
    }
}

static void unpack(const ekman_exchange *exchange)
{
    const ekman_plan *plan = exchange->plan;
    const struct messages *receives = &plan->pattern.receives;
    for (size_t i = 0; i < receives->list.count; i++) {
        const struct message *message = &receives->list.items[i];
        const struct strided_array packed =
            message_array(exchange, exchange->receive_buffer, message);
        strided_move(&packed, &exchange->task.target, receives->moves.items + message->first_move,
                     message->move_count);
    }
    for (size_t i = 0; i < plan->gaps.count; i++) {
        strided_fill(&exchange->task.target, plan->gaps.items[i].to, plan->gaps.items[i].count,
                     exchange->task.missing);
    }
}

void exchange_apply_received(ekman_exchange *exchange, const double *slots, double *target)
{
    const ekman_plan *plan = exchange->plan;
    const struct messages *receives = &plan->pattern.receives;
    if (exchange->previous != NULL) {
        exchange_apply_received(exchange->previous, slots, exchange->slopes);
        slots = exchange->slopes;
    }
    const int levels = exchange->task.source.levels;
    exchange->task.target.values = target;
    struct strided_array packed =
        strided_array_of(slots, EKMAN_DOUBLE, levels, EKMAN_LEVELS_FASTEST, 0);
    if (!plan->is_copy) {
        compute_rows(exchange, packed, 0, plan->target_count);
    }
    for (size_t i = 0; plan->is_copy && i < receives->list.count; i++) {
        const struct message *message = &receives->list.items[i];
        packed.values = (void *)(slots + (int64_t)message->first_slot * levels);
        strided_move(&packed, &exchange->task.target, receives->moves.items + message->first_move,
                     message->move_count);
    }
}

static ekman_status check_arrays(const ekman_plan *plan, const void *source, const void *target)
{
    if ((source == NULL && plan->source_count > 0) || (target == NULL && plan->target_count > 0)) {
        return FAIL(runtime_local_fault(plan->runtime), EKMAN_ERROR_ARGUMENT,
                    "rank %d holds cells but gave an exchange no array for them",
                    plan->runtime->rank);
    }
    if (source == target && !plan->is_copy && plan->source_count > 0 && plan->target_count > 0) {
        return FAIL(runtime_local_fault(plan->runtime), EKMAN_ERROR_ARGUMENT,
                    "weights cannot be applied in place");
    }
    return EKMAN_OK;
}

ekman_status ekman_exchange_begin(ekman_exchange *exchange, const void *source, void *target)
{
    if (exchange == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    ekman_runtime *runtime = exchange->runtime;
    if (exchange->is_running) {
        return FAIL(runtime_local_fault(runtime), EKMAN_ERROR_ARGUMENT,
                    "an exchange was begun twice without an end");
    }

    const ekman_plan *plan = exchange->plan;
    const ekman_status status = check_arrays(plan, source, target);
    exchange->task.target.values = status == EKMAN_OK ? target : NULL;
    struct strided_array given = exchange->task.source;
    given.values = (void *)source;
    if (exchange->previous != NULL) {
        given.values = exchange->slopes;
        if (ekman_exchange_run(exchange->previous, source, exchange->slopes) != EKMAN_OK) {
            strided_fill(&given, 0, plan->source_count, (double)NAN);
        }
    }

    pack(exchange, &given);
    if (exchange->request_count > 0) {
        TRY(runtime_check_mpi(runtime, MPI_Startall(exchange->request_count, exchange->requests)));
    }
    exchange->is_running = true;

    if (status != EKMAN_OK) {
        (void)ekman_exchange_end(exchange); /* the peers need it, and the caller will not call it */
    } else if (!plan->is_copy) {
        compute_rows(exchange, given, 0, plan->inner_count);
    }
    return status;
}

ekman_status ekman_exchange_end(ekman_exchange *exchange)
{
    if (exchange == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    ekman_runtime *runtime = exchange->runtime;
    if (!exchange->is_running) {
        return FAIL(runtime_local_fault(runtime), EKMAN_ERROR_ARGUMENT,
                    "an exchange was ended without having begun");
    }
    exchange->is_running = false;
    if (exchange->request_count > 0) {
        /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): they are persistent */
        TRY(runtime_check_mpi(runtime, MPI_Waitall(exchange->request_count, exchange->requests,
                                                   MPI_STATUSES_IGNORE)));
    }

    const ekman_plan *plan = exchange->plan;
    const struct strided_array *result = &exchange->task.target;
    if (result->values != NULL && plan->is_copy) {
        unpack(exchange);
    } else if (result->values != NULL) {
        const struct strided_array received = strided_array_of(
            exchange->receive_buffer, exchange->task.source.type, exchange->task.source.levels,
            EKMAN_LEVELS_FASTEST, plan->pattern.receives.slot_count);
        compute_rows(exchange, received, plan->inner_count, plan->target_count);
    }
    return EKMAN_OK;
}

ekman_status ekman_exchange_run(ekman_exchange *exchange, const void *source, void *target)
{
    TRY(ekman_exchange_begin(exchange, source, target));
    return ekman_exchange_end(exchange);
}

ekman_status exchange_once(const ekman_plan *plan, ekman_type type, int levels, ekman_layout layout,
                           const void *source, void *target)
{
    ekman_exchange *exchange;
    TRY(exchange_create(plan, type, levels, layout, plan->runtime->scratch, &exchange));
    if (!plan->is_copy) {
        TRY(ekman_exchange_set_limit(exchange, false));
    }
    TRY(ekman_exchange_run(exchange, source, target));
    arena_destroy(exchange->memory);
    return EKMAN_OK;
}

ekman_status exchange_fetch(const ekman_distribution *distribution, const double *values, int width,
                            const int64_t *indices, int64_t count, double *fetched)
{
    ekman_runtime *runtime = distribution->runtime;
    if (count > INT32_MAX) {
        return FAIL(&runtime->fault, EKMAN_ERROR_LIMIT,
                    "%" PRId64 " values are too many for one rank to look up", count);
    }
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    run_list wanted = {0};
    for (int32_t i = 0; i < count; i++) {
        if (indices[i] >= 0) {
            TRY(runs_append(scratch, &wanted, (struct run){indices[i], 1, i}));
        }
    }

    ekman_plan *plan;
    TRY(plan_create_copy(distribution, &wanted, (int32_t)count, scratch, &plan));
    TRY(exchange_once(plan, EKMAN_DOUBLE, width, EKMAN_LEVELS_FASTEST, values, fetched));
    arena_destroy(scratch);
    return EKMAN_OK;
}
