/* The recorder sets SEED, JITTER (a fraction) and FAULTS, which holds six words for each fault:
 * the region (or `link`), a mask of ranks, the first step, the step after the last, the
 * milliseconds added, and 1 if they grow from nothing. */
#define _GNU_SOURCE
#include "inject.h"

#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *setting(const char *name, const char *otherwise)
{
    const char *text = getenv(name);
    return text ? text : otherwise;
}

static int own_rank(void)
{
    return (int)strtol(setting("OMPI_COMM_WORLD_RANK", setting("RANK", "0")), NULL, 10);
}

static double ramp(long step, long first, long end)
{
    long length = end - first;
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedDiv): the step lies between them
    return (double)(step - first + 1) / (double)length;
}

static double added_ms(int step, const char *region)
{
    double total = 0;
    const char *text = setting("FAULTS", "");
    while (*(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        int here = length == strlen(region) && strncmp(text, region, length) == 0;
        char *rest;
        unsigned long ranks = strtoul(text + length, &rest, 10);
        long first = strtol(rest, &rest, 10);
        long end = strtol(rest, &rest, 10);
        double ms = strtod(rest, &rest);
        long grows = strtol(rest, &rest, 10);
        if (here && (ranks >> own_rank() & 1) && step >= first && step < end)
            total += grows ? ms * ramp(step, first, end) : ms;
        text = rest;
    }
    return total;
}

void inject_fail(const char *what)
{
    fprintf(stderr, "rank %d failed: %s\n", own_rank(), what);
    abort();
}

double inject_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

double inject_random(int a, int b, int c)
{
    uint64_t state = strtoull(setting("SEED", "1"), NULL, 10);
    const int parts[] = {a, b, c, 0};
    for (int i = 0; i < 4; i++) {
        state = (state + (uint64_t)parts[i] + 1) * 0x9e3779b97f4a7c15u;
        state ^= state >> 29;
    }
    return (double)(state >> 11) * 0x1p-53;
}

/* In slices, since one long sleep would go on while the process is stopped, as work does not. */
void inject_sleep(double ms)
{
    while (ms > 0.02) {
        double slice = ms < 2 ? ms : 2;
        double start = inject_now_ms();
        nanosleep(&(struct timespec){.tv_nsec = (long)(slice * 1e6)}, NULL);
        double passed = inject_now_ms() - start;
        ms -= passed < slice + 8 ? passed : slice;
    }
}

void inject_work(int step, const char *region, double ms)
{
    double jitter = strtod(setting("JITTER", "0"), NULL);
    double draw = inject_random(own_rank(), step, region[0] * 256 + (int)strlen(region));
    inject_sleep(ms * (1 + jitter * (2 * draw - 1)) + added_ms(step, region));
}

void inject_step(int step)
{
    static int progress = -1;
    if (progress < 0) {
        char name[32];
        snprintf(name, sizeof name, "progress.%d", own_rank());
        progress = open(name, O_WRONLY | O_CREAT, 0600);
    }
    const int32_t record[] = {getpid(), step};
    if (progress < 0 || pwrite(progress, record, sizeof record, 0) != sizeof record)
        inject_fail("cannot write its file of progress");
    link_set_delay(added_ms(step, "link"));
}

/* Open MPI yields while it waits. A nap lets many ranks share few cores at real-time priority. */
int sched_yield(void)
{
    return nanosleep(&(struct timespec){.tv_nsec = 150000}, NULL);
}
