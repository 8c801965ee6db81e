/* Tunes how the program gets memory from the system. */
#ifndef TOOLS_HEAP_H
#define TOOLS_HEAP_H

/* Call it for a short job, before any threads start. The library leaves this to its program. */
void heap_prepare(void);

#endif
