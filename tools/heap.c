/* Clearing fresh pages is a quarter of a large job's time. So memory that one stage frees is kept
 * for the next, in one heap of huge pages. */
#include "heap.h"

#include <stdint.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>

enum {
    FIRST_HEAP = 128 << 20,
    HUGE_PAGE = 2 << 20,
};

void heap_prepare(void)
{
    (void)mallopt(M_MMAP_MAX, 0);
    (void)mallopt(M_TRIM_THRESHOLD, -1);
    (void)mallopt(M_ARENA_MAX, 1);

    /* The advice outlasts the block, and so serves small ones too. */
    char *block = malloc(FIRST_HEAP + HUGE_PAGE);
    if (block != NULL) {
        (void)madvise(block + -(uintptr_t)block % HUGE_PAGE, FIRST_HEAP, MADV_HUGEPAGE);
    }
    free(block);
}
#else
void heap_prepare(void)
{
}
#endif
