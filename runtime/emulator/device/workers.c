#include "device/workers.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

/* Launches often come in a row, and waking a thread takes longer than a small grid. */
enum { LINGER_NANOSECONDS = 50000 };

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t job_opened = PTHREAD_COND_INITIALIZER, worker_left = PTHREAD_COND_INITIALIZER;
static EmuJob *_Atomic open_jobs;
static uint32_t worker_count = 1, sleeper_count, lingering_count;

static void close_job(EmuJob *job)
{
    if (open_jobs == job)
        open_jobs = job->next;
    for (EmuJob *other = open_jobs; other; other = other->next)
        if (other->next == job)
            other->next = job->next;
}

static void *run_worker(void *unused);

static void start_worker(void)
{
    /* The program's own signals are not for these threads. */
    sigset_t blocked, earlier;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &earlier);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_worker, NULL) == 0) {
        pthread_setname_np(thread, "emulated SM");
        pthread_detach(thread);
        worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

/* Each that comes calls two more, so that no one thread pays for waking them all. */
static void call_worker(void)
{
    if (sleeper_count)
        pthread_cond_signal(&job_opened);
    else if (worker_count < emu_processor_count())
        start_worker();
}

/* Called and returns with the lock held. */
static EmuJob *wait_for_job(void)
{
    lingering_count++;
    pthread_mutex_unlock(&lock);
    for (uint64_t end = emu_clock() + LINGER_NANOSECONDS; !open_jobs && emu_clock() < end;)
        sched_yield();
    pthread_mutex_lock(&lock);
    lingering_count--;
    while (!open_jobs) {
        sleeper_count++;
        pthread_cond_wait(&job_opened, &lock);
        sleeper_count--;
    }
    return open_jobs;
}

static void *run_worker(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        EmuJob *job = wait_for_job();
        uint32_t processor = job->joined++;
        job->working++;
        if (job->joined == job->most_workers)
            close_job(job);
        for (int i = 0; i < 2 && open_jobs; i++)
            call_worker();
        pthread_mutex_unlock(&lock);

        job->work(job, processor);

        pthread_mutex_lock(&lock);
        close_job(job);
        if (--job->working == 0)
            pthread_cond_broadcast(&worker_left);
    }
    return unused;
}

static void wait_for_workers(EmuJob *job)
{
    for (uint64_t end = emu_clock() + LINGER_NANOSECONDS; job->working && emu_clock() < end;)
        sched_yield();
    pthread_mutex_lock(&lock);
    while (job->working)
        pthread_cond_wait(&worker_left, &lock);
    pthread_mutex_unlock(&lock);
}

void emu_share_job(EmuJob *job)
{
    if (job->most_workers > emu_processor_count())
        job->most_workers = emu_processor_count();
    if (job->most_workers == 1) {
        job->work(job, 0);
        return;
    }
    pthread_mutex_lock(&lock);
    job->joined = 1;
    job->next = open_jobs;
    open_jobs = job;
    if (!lingering_count)
        call_worker();
    pthread_mutex_unlock(&lock);

    job->work(job, 0);

    pthread_mutex_lock(&lock);
    close_job(job);
    pthread_mutex_unlock(&lock);
    wait_for_workers(job);
}
