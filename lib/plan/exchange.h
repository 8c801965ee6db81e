/* Creates exchanges for the layers above, which run them through the public calls. */
#ifndef PLAN_EXCHANGE_H
#define PLAN_EXCHANGE_H

#include "ekman/exchange.h"
#include "plan/plan.h"

struct ekman_exchange {
    struct arena *memory;
    ekman_runtime *runtime;
    const ekman_plan *plan;
    ekman_layout layout;
    struct kernel_task task;  /* the settings, the shapes of both sides and, in a run, the target */
    ekman_exchange *previous; /* if the plan has slopes: fills them, and they are then the source */
    double *slopes;

    void *send_buffer;
    void *receive_buffer;
    MPI_Request *requests; /* persistent */
    int request_count;
    bool is_running;

    struct class_weight *class_weights; /* for votes: enough for the longest row, for each thread */
    int class_weight_threads;
};

/* Collective. */
ekman_status exchange_create(const ekman_plan *plan, ekman_type type, int levels,
                             ekman_layout layout, struct arena *owner, ekman_exchange **exchange);

/* Local. Creates an exchange of doubles with the levels slowest, for a copy plan or one from
 * plan_create_async. It sends nothing itself: its owner sends the messages of
 * plan_async_pattern. */
ekman_status exchange_create_async(const ekman_plan *plan, int levels, struct arena *owner,
                                   ekman_exchange **exchange);

/* Local. Computes the targets from the received slots, whose levels are fastest. A copy plan leaves
 * unchanged the targets that it does not reach. */
void exchange_apply_received(ekman_exchange *exchange, const double *slots, double *target);

/* Collective. Makes an exchange, runs it once without the limiter, and destroys it. */
ekman_status exchange_once(const ekman_plan *plan, ekman_type type, int levels, ekman_layout layout,
                           const void *source, void *target);

/* Collective. Looks up `count` global indices in an array of `width` doubles a cell. An index that
 * is negative, masked or without an owner gives NaN. */
ekman_status exchange_fetch(const ekman_distribution *distribution, const double *values, int width,
                            const int64_t *indices, int64_t count, double *fetched);

#endif
