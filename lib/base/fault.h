/* The one way to fail: record a status and a message, then return the status up the stack. */
#ifndef BASE_FAULT_H
#define BASE_FAULT_H

#include <stdbool.h>

#include "ekman/status.h"

enum {
    FAULT_MESSAGE_SIZE = 1024
};

struct fault {
    ekman_status status; /* the first failure; later ones are its consequences and are ignored */
    bool shared;         /* every rank knows, so none is waiting for this one */
    char message[FAULT_MESSAGE_SIZE];
};

/* Records a failure, unless one is recorded already. Safe on any thread. */
void fault_record(struct fault *fault, ekman_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Records a failure and has its status as a value: `return FAIL(...)`. */
#define FAIL(fault, status, ...) (fault_record(fault, status, __VA_ARGS__), (status))

/* Puts "subject: " before the message if `status` is a failure that lacks it. Returns `status`. */
ekman_status fault_add_context(struct fault *fault, ekman_status status, const char *subject);

/* Passes a failure up. Nothing needs releasing on the way: arenas do that (base/arena.h). */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const ekman_status tried = (call);                                                         \
        if (tried != EKMAN_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
