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
    int place_length;    /* of the "file:line: " with which the message begins, or 0 */
    char message[FAULT_MESSAGE_SIZE];
};

/* Records a failure, unless one is recorded already. It is thread-safe. */
void fault_record(struct fault *fault, ekman_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Records a failure and has its status as a value: `return FAIL(...)`. */
#define FAIL(fault, status, ...) (fault_record(fault, status, __VA_ARGS__), (status))

/* Records in `to` the failure that `from` holds, if there is one, and returns its status. The
 * second also clears `from`. */
ekman_status fault_copy(struct fault *to, const struct fault *from);
ekman_status fault_move(struct fault *to, struct fault *from);

/* Forgets the failure, so that another can be recorded. The message stays readable until then. */
void fault_clear(struct fault *fault);

/* These return `status`, and change the message only if that is a failure. The first inserts
 * "subject: " after its place, unless it names the subject already. The second begins it with
 * "file:line: ", unless `file` is null. */
ekman_status fault_add_context(struct fault *fault, ekman_status status, const char *subject);
ekman_status fault_add_place(struct fault *fault, ekman_status status, const char *file, int line);

/* Passes a failure up. Nothing needs releasing on the way: arenas do that (base/arena.h). */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const ekman_status tried = (call);                                                         \
        if (tried != EKMAN_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
