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

/* Creates an arena without an owner, which records failures in `fault`. Returns null on failure. */
struct arena *arena_create_root(struct fault *fault);

/* Creates an arena that is destroyed with `owner`, if not before. */
ekman_status arena_create(struct arena *owner, struct arena **arena);

/* Destroys an arena once those that keep it (arena_keep) are destroyed too. Accepts null. */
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

/* Enlarges an array to at least `count` items. A failure returns the old array and capacity. */
void *arena_grow(struct arena *arena, void *items, size_t *capacity, size_t count, size_t size);

/* Frees one block early. Accepts null. */
void arena_free(void *block);

/* Fails if `bytes` is more memory than the process can have. Call it before allocating. */
ekman_status arena_check_size(struct fault *fault, double bytes, const char *purpose);

#define ARENA_STATUS(pointer) ((pointer) != NULL ? EKMAN_OK : EKMAN_ERROR_MEMORY)

/* Each points `pointer` at `count` new items, and has a status as its value. */
#define ALLOCATE(arena, pointer, count)                                                            \
    ARENA_STATUS((pointer) = arena_allocate(arena, (size_t)(count), sizeof *(pointer)))
#define ALLOCATE_ZEROED(arena, pointer, count)                                                     \
    ARENA_STATUS((pointer) = arena_allocate_zeroed(arena, (size_t)(count), sizeof *(pointer)))
#define DUPLICATE(arena, pointer, items, count)                                                    \
    ARENA_STATUS((pointer) = arena_duplicate(arena, items, (size_t)(count), sizeof *(pointer)))

/* A growable array. It starts zeroed, and its items move as it grows. If it cannot grow, it keeps
 * its items, since a deferred action may still read them. */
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
