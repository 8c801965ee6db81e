/* Arenas: each is a ring of blocks from malloc, and is itself a block in its owner's ring. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/numbers.h"

/* This header precedes every block. */
struct header {
    alignas(max_align_t) struct header *older;
    struct header *newer;
    void (*action)(void *); /* called with `subject` before the block is freed */
    void *subject;
};

struct arena {
    struct header ring; /* a sentinel: its `older` is the newest block */
    struct fault *fault;
    int references;
};

/* A block of this many bytes is sure to hold a whole 2 MB page. */
static const size_t HUGE_BLOCK = (size_t)4 << 20;

static struct header *header_of(void *block)
{
    return (struct header *)block - 1;
}

static void attach(struct arena *arena, struct header *header)
{
#pragma omp critical(arena)
    {
        header->newer = &arena->ring;
        header->older = arena->ring.older;
        header->older->newer = header;
        arena->ring.older = header;
    }
}

static void detach(struct header *header)
{
#pragma omp critical(arena)
    {
        header->older->newer = header->newer;
        header->newer->older = header->older;
    }
}

/* The first touch of fresh memory is a large part of a short job, and is several times cheaper in
 * huge pages. The kernel may ignore the advice. */
static void prefer_huge_pages(void *start, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_BLOCK) {
        const size_t into_page = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
        (void)madvise((char *)start - into_page, bytes + into_page, MADV_HUGEPAGE);
    }
#endif
}

/* Resizes a block, or allocates one if `block` is null. A failure leaves the block as it was. */
static void *resize(struct arena *arena, void *block, size_t count, size_t size)
{
    struct header *old = block != NULL ? header_of(block) : NULL;
    if (old != NULL) {
        detach(old);
    }

    const bool possible = size == 0 || count <= (PTRDIFF_MAX - sizeof(struct header)) / size;
    struct header *header = possible ? realloc(old, sizeof *header + count * size) : NULL;
    if (header == NULL) {
        if (old != NULL) {
            attach(arena, old);
        }
        fault_record(arena->fault, EKMAN_ERROR_MEMORY, "out of memory for another %.1f MB",
                     (double)count * (double)size / 1e6);
        return NULL;
    }

    prefer_huge_pages(header, count * size);
    header->action = NULL;
    attach(arena, header);
    return header + 1;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    return resize(arena, NULL, count, size);
}

void *arena_allocate_zeroed(struct arena *arena, size_t count, size_t size)
{
    void *block = arena_allocate(arena, count, size);
    return block != NULL ? memset(block, 0, count * size) : NULL;
}

void *arena_duplicate(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *block = arena_allocate(arena, count, size);
    return block != NULL && count > 0 ? memcpy(block, items, count * size) : block;
}

void *arena_grow(struct arena *arena, void *items, size_t *capacity, size_t count, size_t size)
{
    const size_t doubled = *capacity < 8 ? 16 : 2 * *capacity;
    const size_t wanted = count > doubled ? count : doubled;
    void *block = resize(arena, items, wanted, size);
    *capacity = block != NULL ? wanted : *capacity;
    return block != NULL ? block : items;
}

void arena_free(void *block)
{
    if (block == NULL) {
        return;
    }
    struct header *header = header_of(block);
    detach(header);
    if (header->action != NULL) {
        header->action(header->subject);
    }
    free(header);
}

void arena_adopt(struct arena *arena, void *block)
{
    if (block != NULL) {
        detach(header_of(block));
        attach(arena, header_of(block));
    }
}

ekman_status arena_defer(struct arena *arena, void (*action)(void *), void *subject)
{
    void *block = arena_allocate(arena, 0, 0);
    if (block == NULL) {
        action(subject);
        return EKMAN_ERROR_MEMORY;
    }
    header_of(block)->action = action;
    header_of(block)->subject = subject;
    return EKMAN_OK;
}

void arena_clear(struct arena *arena)
{
    while (arena->ring.older != &arena->ring) {
        arena_free(arena->ring.older + 1); /* NOLINT(clang-analyzer-unix.Malloc): it detaches */
    }
}

static void clear_action(void *arena)
{
    arena_clear(arena);
}

static void initialise(struct arena *arena, struct fault *fault)
{
    *arena = (struct arena){
        .ring = {.older = &arena->ring, .newer = &arena->ring}, .fault = fault, .references = 1};
    header_of(arena)->action = clear_action;
    header_of(arena)->subject = arena;
}

struct arena *arena_create_root(struct fault *fault)
{
    struct header *header = malloc(sizeof *header + sizeof(struct arena));
    if (header == NULL) {
        return NULL;
    }
    header->older = header;
    header->newer = header;
    struct arena *arena = (struct arena *)(header + 1);
    initialise(arena, fault);
    return arena;
}

ekman_status arena_create(struct arena *owner, struct arena **arena)
{
    TRY(ALLOCATE(owner, *arena, 1));
    initialise(*arena, owner->fault);
    return EKMAN_OK;
}

void arena_destroy(struct arena *arena)
{
    if (arena != NULL && --arena->references == 0) {
        arena_free(arena);
    }
}

static void destroy_action(void *arena)
{
    arena_destroy(arena);
}

ekman_status arena_keep(struct arena *keeper, struct arena *kept)
{
    kept->references++;
    return arena_defer(keeper, destroy_action, kept);
}

struct fault *arena_fault(const struct arena *arena)
{
    return arena->fault;
}

ekman_status arena_check_size(struct fault *fault, double bytes, const char *purpose)
{
    double available = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        available = MIN(available, (double)limit.rlim_cur);
    }
    if (bytes > available) {
        return FAIL(fault, EKMAN_ERROR_LIMIT,
                    "%s would need %.0f GB of memory on one rank, which can have %.0f GB at most",
                    purpose, bytes / 1e9, available / 1e9);
    }
    return EKMAN_OK;
}
