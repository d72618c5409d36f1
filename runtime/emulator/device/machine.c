/* What the host offers: cores, memory and clocks. */
#include "abi.h"
#include "device/fault.h"
#include "device/memory.h"
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WORKERS = 1024 };

static pthread_once_t measured = PTHREAD_ONCE_INIT;
static uint32_t processor_count;
static uint64_t memory_bytes;

/* A container's limit. Returns how many numbers the file starts with: none if it says "max". */
static int read_limit(const char *path, uint64_t *first, uint64_t *second)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int count = fscanf(file, "%lu %lu", first, second);
    fclose(file);
    return count;
}

static uint32_t usable_cores(void)
{
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) ? MOST_WORKERS : CPU_COUNT(&allowed);
    uint64_t quota, period;
    if (read_limit("/sys/fs/cgroup/cpu.max", &quota, &period) == 2 && quota < cores * period)
        cores = (quota + period - 1) / period;
    return cores;
}

static uint32_t chosen_workers(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MOST_WORKERS)
        emu_stop("CUBUILD_EMULATE_WORKERS must be a number from 1 to %d, not `%s`", MOST_WORKERS, text);
    return count;
}

static void measure(void)
{
    const char *workers = getenv("CUBUILD_EMULATE_WORKERS");
    processor_count = workers && *workers ? chosen_workers(workers) : usable_cores();

    memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    uint64_t limit, unused;
    if (read_limit("/sys/fs/cgroup/memory.max", &limit, &unused) == 1 && limit < memory_bytes)
        memory_bytes = limit;
}

uint32_t emu_processor_count(void)
{
    pthread_once(&measured, measure);
    return processor_count;
}

uint64_t emu_memory_total(void)
{
    pthread_once(&measured, measure);
    return memory_bytes;
}

static uint64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

uint64_t emu_clock(void)
{
    return nanoseconds(CLOCK_MONOTONIC);
}

uint64_t emu_global_timer(void)
{
    return nanoseconds(CLOCK_REALTIME);
}
