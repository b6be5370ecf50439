/* Makes a local disk behave like remote or slow storage. Preload it after libdarshan.so, so that
 * Darshan times the delays. It acts on files opened by a relative path, and reads its settings
 * from DELAY, as in "call_us=400 mib_s=600". README.md lists them. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FDS = 4096, BLOCK = 4096, MIB = 1 << 20 };

static struct {
    double call_s, open_s, sync_s, seek_s, edge_s, lock_s;
    double bytes_per_s, slow_bytes_per_s, from_s, to_s;
} model;

static struct {
    bool delayed;
    off_t next; /* where the previous request ended */
} files[MAX_FDS];

static double first_open; /* the slow window is measured from here */

static double setting(const char *key)
{
    const char *settings = getenv("DELAY");
    size_t length = strlen(key);
    for (const char *p = settings; p && (p = strstr(p, key)); p += length) {
        if ((p == settings || p[-1] == ' ') && p[length] == '=') {
            return strtod(p + length + 1, NULL);
        }
    }
    return 0;
}

__attribute__((constructor)) static void read_settings(void)
{
    model.call_s = setting("call_us") * 1e-6;
    model.open_s = setting("open_us") * 1e-6;
    model.sync_s = setting("sync_us") * 1e-6;
    model.seek_s = setting("seek_us") * 1e-6;
    model.edge_s = setting("edge_us") * 1e-6;
    model.lock_s = setting("lock_us") * 1e-6;
    model.bytes_per_s = setting("mib_s") * MIB;
    model.slow_bytes_per_s = setting("slow_mib_s") * MIB;
    model.from_s = setting("from_ms") * 1e-3;
    model.to_s = setting("to_ms") * 1e-3;
    prctl(PR_SET_TIMERSLACK, 1000UL);
}

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

/* Waiting for a deadline hides the real call's own time, and with it most of the noise. */
static void wait_until(double deadline)
{
    struct timespec t = {.tv_sec = (time_t)deadline};
    t.tv_nsec = (long)((deadline - (double)t.tv_sec) * 1e9);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL) == EINTR) {
    }
}

static bool is_delayed(int fd)
{
    return fd >= 0 && fd < MAX_FDS && files[fd].delayed;
}

/* Tells the recorder, on standard error and unseen by Darshan, when the slow window bit. */
static void report_slowed(double start, double end)
{
    char line[64];
    int n = snprintf(line, sizeof line, "slowed %.4f %.4f\n", start - first_open, end - first_open);
    syscall(SYS_write, STDERR_FILENO, line, (size_t)n);
}

/* Takes the file's write lock, paying for the hand-over if another process held it. */
static void take_lock(int fd)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        return;
    }
    while (flock(fd, LOCK_EX) != 0) {
        if (errno != EINTR) {
            perror("delay: lock_us needs flock");
            abort();
        }
    }
    wait_until(now() + model.lock_s);
}

static void charge(int fd, double start, off_t offset, ssize_t bytes)
{
    double age = start - first_open;
    bool slowed = model.slow_bytes_per_s > 0 && age >= model.from_s && age < model.to_s;
    double rate = slowed ? model.slow_bytes_per_s : model.bytes_per_s;
    double cost = model.call_s + (rate > 0 ? (double)bytes / rate : 0);
    cost += model.edge_s * ((offset % BLOCK != 0) + ((offset + bytes) % BLOCK != 0));
    if (offset < files[fd].next || offset > files[fd].next + MIB) {
        cost += model.seek_s;
    }
    files[fd].next = offset + bytes;
    wait_until(start + cost);
    if (slowed) {
        report_slowed(start, now());
    }
}

static ssize_t transfer(long call, int fd, uintptr_t data, size_t size, off_t offset)
{
    if (!is_delayed(fd)) {
        return syscall(call, fd, data, size, offset);
    }
    if (call == SYS_read || call == SYS_write) {
        offset = syscall(SYS_lseek, fd, 0L, SEEK_CUR);
    }
    bool locked = model.lock_s > 0 && (call == SYS_write || call == SYS_pwrite64);
    if (locked) {
        take_lock(fd);
    }
    double start = now();
    ssize_t done = syscall(call, fd, data, size, offset);
    if (done > 0) {
        charge(fd, start, offset, done);
    }
    if (locked) {
        flock(fd, LOCK_UN);
    }
    return done;
}

int open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = creates ? va_arg(args, mode_t) : 0;
    va_end(args);

    double start = now();
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (fd < 0 || fd >= MAX_FDS) {
        return fd;
    }
    files[fd].delayed = path[0] != '/';
    files[fd].next = 0;
    if (files[fd].delayed) {
        first_open = first_open > 0 ? first_open : start;
        wait_until(start + model.open_s);
    }
    return fd;
}

int close(int fd)
{
    if (is_delayed(fd)) {
        files[fd].delayed = false;
    }
    return (int)syscall(SYS_close, fd);
}

/* A modelled sync replaces the real one, whose time depends on what else uses the disk. */
int fsync(int fd)
{
    if (!is_delayed(fd) || model.sync_s <= 0) {
        return (int)syscall(SYS_fsync, fd);
    }
    wait_until(now() + model.sync_s);
    return 0;
}

ssize_t read(int fd, void *data, size_t size)
{
    return transfer(SYS_read, fd, (uintptr_t)data, size, 0);
}

ssize_t write(int fd, const void *data, size_t size)
{
    return transfer(SYS_write, fd, (uintptr_t)data, size, 0);
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    return transfer(SYS_pread64, fd, (uintptr_t)data, size, offset);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return transfer(SYS_pwrite64, fd, (uintptr_t)data, size, offset);
}

__typeof__(open) open64 __attribute__((alias("open")));
__typeof__(pread) pread64 __attribute__((alias("pread")));
__typeof__(pwrite) pwrite64 __attribute__((alias("pwrite")));
__typeof__(fsync) fdatasync __attribute__((alias("fsync")));
