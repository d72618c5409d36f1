#include "cudart/task.h"

#include "cudart/containers.h"
#include "device/fault.h"
#include "device/output.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A GPU has at most 32 queues, so no program can count on more streams than that making progress at once. */
enum { MAX_RUNNERS = 32, MAX_PENDING_TASKS = 1 << 16 };

struct Task {
    Operation *operation;
    size_t references;
    size_t obstacles; /* Earlier tasks that have not ended, and one more until it is started. */
    List followers;
    bool is_ready, ended, is_awaited;
    struct timespec end;
};

static List ready;
static size_t pending_count;
static pthread_cond_t task_ready = PTHREAD_COND_INITIALIZER, progress = PTHREAD_COND_INITIALIZER;

/* A runner is busy, asleep, or about to look for a task. */
static struct {
    size_t count, asleep, looking, wakeups;
} runners;

static void *run_tasks(void *unused);

static void wake_runners(void)
{
    while (runners.looking < ready.count && (runners.asleep > 0 || runners.count < MAX_RUNNERS)) {
        runners.looking++;
        if (runners.asleep > 0) {
            runners.asleep--;
            runners.wakeups++;
            pthread_cond_signal(&task_ready);
            continue;
        }
        pthread_t thread;
        int error = pthread_create(&thread, NULL, run_tasks, NULL);
        if (error)
            emu_stop("cannot start a thread for a stream: %s", strerror(error));
        pthread_detach(thread);
        runners.count++;
    }
}

/* Makes the task ready, or adds it to `ending` if it has nothing to run. */
static void remove_obstacle(Task *task, List *ending)
{
    if (--task->obstacles > 0)
        return;
    task->is_ready = task->operation && task->operation->run;
    list_add(task->is_ready ? &ready : ending, task);
}

/* Ends the tasks, and with them the followers that have nothing to run. */
static void end_tasks(List *ending)
{
    FOR_EACH (Task, task, *ending) {
        clock_gettime(CLOCK_MONOTONIC, &task->end);
        task->ended = true;
        pending_count--;
        if (task->is_awaited || pending_count == 0 || pending_count == MAX_PENDING_TASKS / 2)
            pthread_cond_broadcast(&progress);
        FOR_EACH (Task, follower, task->followers)
            remove_obstacle(follower, ending);
        list_clear(&task->followers);
        operation_release(task->operation);
        task->operation = NULL;
        task_release(task);
    }
    list_clear(ending);
    wake_runners();
}

static void run(Task *task)
{
    list_remove(&ready, task);
    task->is_ready = false;
    if (task->operation->runs_after_fault || emu_sticky_fault() == EMU_NO_FAULT)
        api_run_unlocked(task->operation->run, task->operation);
}

static void end(Task *task)
{
    List ending = {0};
    list_add(&ending, task);
    end_tasks(&ending);
}

static void *run_tasks(void *unused)
{
    api_lock();
    for (;;) {
        runners.looking--;
        if (ready.count > 0) {
            Task *task = ready.items[0];
            run(task);
            runners.looking++;
            end(task);
        } else {
            runners.asleep++;
            while (runners.wakeups == 0)
                api_wait(&task_ready, NULL);
            runners.wakeups--;
        }
    }
    return unused;
}

Task *task_new(Operation *operation)
{
    Task *task = NEW(Task);
    /* The second reference is its own, until it ends. */
    *task = (Task){.operation = operation_retain(operation), .references = 2, .obstacles = 1};
    pending_count++;
    return task;
}

void task_follow(Task *task, Task *earlier)
{
    if (task_ended(earlier))
        return;
    list_add(&earlier->followers, task);
    task->obstacles++;
}

void task_start(Task *task)
{
    List ending = {0};
    remove_obstacle(task, &ending);
    end_tasks(&ending);
}

void task_assign(Task **place, Task *task)
{
    if (task)
        task->references++;
    task_release(*place);
    *place = task;
}

void task_release(Task *task)
{
    if (task && --task->references == 0)
        free(task);
}

bool task_ended(const Task *task)
{
    return !task || task->ended;
}

static void await(Task *task)
{
    task->references++;
    /* Running it here spares two switches between threads. The program's callbacks expect a thread of their own. */
    if (task->is_ready && task->operation->type != cudaGraphNodeTypeHost) {
        run(task);
        end(task);
    }
    task->is_awaited = true;
    while (!task->ended)
        api_wait(&progress, NULL);
    task_release(task);
}

void task_wait(Task *task)
{
    if (!task_ended(task))
        await(task);
    emu_flush_output();
}

double task_milliseconds_between(const Task *first, const Task *second)
{
    return (double)(second->end.tv_sec - first->end.tv_sec) * 1e3 +
           (double)(second->end.tv_nsec - first->end.tv_nsec) / 1e6;
}

void tasks_wait_for_room(void)
{
    while (pending_count >= MAX_PENDING_TASKS)
        api_wait(&progress, NULL);
}

bool tasks_drain(int seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    while (pending_count > 0)
        if (!api_wait(&progress, &deadline))
            break;
    emu_flush_output();
    return pending_count == 0;
}
