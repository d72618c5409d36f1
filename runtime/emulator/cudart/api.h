/* What every entry point of the CUDA runtime API shares: the lock, and the way that errors are reported. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The toolkit's own declarations check our definitions, and export them. */
#pragma GCC visibility push(default)
#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#define EXPORTED __attribute__((visibility("default")))
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

void set_last_error(cudaError_t error);

/* Every error starts here, and so becomes the calling thread's last one. */
static inline cudaError_t failure(cudaError_t error)
{
    set_last_error(error);
    return error;
}

#define REQUIRE(condition, error)                                                                                      \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return failure(error);                                                                                     \
    } while (0)

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        cudaError_t tried = (call);                                                                                    \
        if (tried != cudaSuccess)                                                                                      \
            return tried;                                                                                              \
    } while (0)

/* One lock guards all of this folder's state. An entry point holds it until it returns, except while it waits, and
 * may call other entry points. */
#define API_LOCK __attribute__((cleanup(api_unlock_on_return), unused)) int api_lock_held = (api_lock(), 0)

/* Starts an entry point that uses the device, and so fails once a kernel has faulted. */
#define API_CALL                                                                                                       \
    API_LOCK;                                                                                                          \
    TRY(api_use_device())

void api_lock(void);
void api_unlock(void);
void api_unlock_on_return(int *unused);
cudaError_t api_use_device(void);

/* Gives up the lock until `condition` is signalled. False if `deadline`, which may be NULL, came first. */
bool api_wait(pthread_cond_t *condition, const struct timespec *deadline);
void api_run_unlocked(void (*run)(void *), void *argument);

/* Set while a thread runs one of the program's callbacks, which must not call the API. */
extern _Thread_local bool in_callback;

/* Whether this process is a fork of one that had used the device, and so has none. */
bool api_lost_to_fork(void);

/* Stops the program with `what` and the source line of the call in progress. */
EXPORTED __attribute__((noreturn)) void cubuild_refuse_call(const char *what);

/* The sticky error that a kernel's fault has left, or cudaSuccess. */
cudaError_t api_check_faults(void);

/* Zeroed memory for the run time's own records. Stops the program when there is none. */
void *allocate(size_t size);
void *reallocate(void *memory, size_t size);
#define NEW(type) ((type *)allocate(sizeof(type)))
