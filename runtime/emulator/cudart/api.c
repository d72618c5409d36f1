#include "cudart/api.h"

#include "device/fault.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned lock_depth;
static _Thread_local cudaError_t last_error;
_Thread_local bool in_callback;
static bool device_used, lost_to_fork;

void api_lock(void)
{
    if (lock_depth++ == 0)
        pthread_mutex_lock(&lock);
}

void api_unlock(void)
{
    if (--lock_depth == 0)
        pthread_mutex_unlock(&lock);
}

void api_unlock_on_return(__attribute__((unused)) int *unused)
{
    api_unlock();
}

bool api_wait(pthread_cond_t *condition, const struct timespec *deadline)
{
    return (deadline ? pthread_cond_timedwait(condition, &lock, deadline) : pthread_cond_wait(condition, &lock)) == 0;
}

void api_run_unlocked(void (*run)(void *), void *argument)
{
    unsigned depth = lock_depth;
    lock_depth = 0;
    pthread_mutex_unlock(&lock);
    run(argument);
    pthread_mutex_lock(&lock);
    lock_depth = depth;
}

static void enter_fork(void)
{
    lost_to_fork = device_used;
    api_unlock();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(api_lock, api_unlock, enter_fork);
}

bool api_lost_to_fork(void)
{
    return lost_to_fork;
}

cudaError_t api_use_device(void)
{
    REQUIRE(!lost_to_fork, cudaErrorInitializationError);
    REQUIRE(!in_callback, cudaErrorNotPermitted);
    device_used = true;
    return api_check_faults();
}

cudaError_t api_check_faults(void)
{
    EmuFault fault = emu_sticky_fault();
    REQUIRE(fault == EMU_NO_FAULT, (cudaError_t)fault);
    return cudaSuccess;
}

void set_last_error(cudaError_t error)
{
    last_error = error;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

void *reallocate(void *memory, size_t size)
{
    memory = realloc(memory, size ? size : 1);
    if (!memory)
        emu_stop("out of memory");
    return memory;
}

void *allocate(size_t size)
{
    return memset(reallocate(NULL, size), 0, size);
}
