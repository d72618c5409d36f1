/* Memory pools. A pool only counts: its memory is allocated at once, and goes back to the system when it is freed. */
#pragma once

/* Takes an allocation out of its pool's count, if it has a pool. */
void pool_forget(const void *pointer);
void pools_reset(void);
