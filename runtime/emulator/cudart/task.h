/* A task is an operation that runs once others have ended, on a thread of the run time's. Streams, events and launched
 * graphs are all made of tasks. NULL stands for a task that has ended. */
#pragma once
#include "cudart/operation.h"

typedef struct Task Task;

/* A task with no operation only marks a point in time. The caller gets one reference. */
Task *task_new(Operation *operation);
void task_follow(Task *task, Task *earlier);
/* Lets it run, once task_follow() has named all that it waits for. */
void task_start(Task *task);

/* Makes `*place` a reference to `task`, and releases the one that it held. */
void task_assign(Task **place, Task *task);
void task_release(Task *task);

bool task_ended(const Task *task);
/* Also shows what kernels have printed so far. */
void task_wait(Task *task);
double task_milliseconds_between(const Task *first, const Task *second);

/* As a GPU's queue does when it is full, holds up a program that has got far ahead. */
void tasks_wait_for_room(void);
/* Gives up after `seconds`, and returns whether all have ended. */
bool tasks_drain(int seconds);
