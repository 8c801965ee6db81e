/* How the program's memory is got from the system. */
#ifndef TOOLS_HEAP_H
#define TOOLS_HEAP_H

/* For a short job, and before it has threads. The library leaves such choices to its program. */
void heap_prepare(void);

#endif
