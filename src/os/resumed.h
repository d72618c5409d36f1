/* A fork of a parked tool (os/parked.h), which reads on in a whole input. It does not outlive this process, even when
 * that is killed. Each change of its state is an event of os/events.h. */
#pragma once
#include "os/child.h"

typedef struct Resumed Resumed;

typedef struct {
    const char *folder; /* of its inputs and outputs */
    const char *input;
    const char *cwd;
    char **environment;
    const GPtrArray *handover; /* may be NULL */
} ResumedOptions;

typedef enum {
    RESUMED_RUNS, /* or waits for the head to be read */
    RESUMED_ENDED,
    RESUMED_STALE, /* a file that the tool has read is no longer the same */
    RESUMED_REFUSED,
    RESUMED_LOST, /* the parked process has ended */
} ResumedState;

/* NULL unless a process of this user's listens in `home`. */
Resumed *resumed_start(const char *home, const ResumedOptions *options);
/* Sets *result with RESUMED_ENDED, and *reason with the two states after that. */
ResumedState resumed_poll(Resumed *resumed, ChildResult *result, const char **reason);
/* 0 until a poll has seen it start, and after its end. */
int resumed_id(const Resumed *resumed);
/* The CPU time that the parked process spent on the head. */
double resumed_head_seconds(const Resumed *resumed);
/* Whether the tool read another of its inputs within the head. */
bool resumed_took_input(const Resumed *resumed);
/* How much of the parked process's memory it copies at its start. */
guint64 resumed_copied_memory(const Resumed *resumed);
/* What a run yields that resumed_free() is to end. */
ChildResult resumed_killed_result(void);
void resumed_pause(Resumed *resumed, bool paused);
/* Kills it if it still runs, and waits for that. */
void resumed_free(Resumed *resumed);
