/* The one way to allocate and to clean up.
 *
 * An arena owns blocks of memory, other arenas, and actions such as closing a file. Destroying it
 * releases them all, newest first. Each object lives in an arena of its own, and temporaries in a
 * scratch arena, so a function that fails just returns.
 */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

#include "base/fault.h"

struct arena;

/* An arena without an owner, which reports failed allocations to `fault`. Null if out of memory. */
struct arena *arena_create_root(struct fault *fault);

/* An arena that is destroyed with `owner`, if not before. */
ekman_status arena_create(struct arena *owner, struct arena **arena);

/* Accepts null. An arena that others keep lives on until they are destroyed too. */
void arena_destroy(struct arena *arena);

/* Releases all that the arena owns, and leaves it ready for more. */
void arena_clear(struct arena *arena);

/* Makes `kept`, an older arena, last as long as `keeper`. */
ekman_status arena_keep(struct arena *keeper, struct arena *kept);

/* Calls `action(subject)` when the arena is released, or at once if that cannot be arranged. */
ekman_status arena_defer(struct arena *arena, void (*action)(void *), void *subject);

/* Makes `arena` the owner of a block or of another arena. Accepts null. */
void arena_adopt(struct arena *arena, void *block);

struct fault *arena_fault(const struct arena *arena);

/* These are safe on any thread. They return null, with the fault recorded, only on failure. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
void *arena_allocate_zeroed(struct arena *arena, size_t count, size_t size);
void *arena_duplicate(struct arena *arena, const void *items, size_t count, size_t size);

/* After a failure, the items and the capacity are the old ones. */
void *arena_grow(struct arena *arena, void *items, size_t *capacity, size_t count, size_t size);

/* Frees one block early. Accepts null. */
void arena_free(void *block);

/* Refuses a need for more memory than the process can have, before any of it is allocated. */
ekman_status arena_check_size(struct fault *fault, double bytes, const char *purpose);

#define ARENA_STATUS(pointer) ((pointer) != NULL ? EKMAN_OK : EKMAN_ERROR_MEMORY)

/* Each points `pointer` at `count` new items, and has a status as its value. */
#define ALLOCATE(arena, pointer, count)                                                            \
    ARENA_STATUS((pointer) = arena_allocate(arena, (size_t)(count), sizeof *(pointer)))
#define ALLOCATE_ZEROED(arena, pointer, count)                                                     \
    ARENA_STATUS((pointer) = arena_allocate_zeroed(arena, (size_t)(count), sizeof *(pointer)))
#define DUPLICATE(arena, pointer, items, count)                                                    \
    ARENA_STATUS((pointer) = arena_duplicate(arena, items, (size_t)(count), sizeof *(pointer)))

/* The one growable array. It starts zeroed, and its items move as it grows. One that cannot grow
 * stays whole, since an action may yet go through it. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define LIST_HOLDS(list, wanted) ((list).items != NULL && (size_t)(wanted) <= (list).capacity)

#define LIST_RESERVE(arena, list, wanted)                                                          \
    (LIST_HOLDS(list, wanted) ||                                                                   \
             ((list).items = arena_grow(arena, (list).items, &(list).capacity, (size_t)(wanted),   \
                                        sizeof *(list).items),                                     \
              LIST_HOLDS(list, wanted))                                                            \
         ? EKMAN_OK                                                                                \
         : EKMAN_ERROR_MEMORY)

#define LIST_ADD(arena, list, ...)                                                                 \
    (LIST_RESERVE(arena, list, (list).count + 1) == EKMAN_OK                                       \
         ? ((list).items[(list).count++] = (__VA_ARGS__), EKMAN_OK)                                \
         : EKMAN_ERROR_MEMORY)

#endif
