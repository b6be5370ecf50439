#define _GNU_SOURCE
#include "app.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_ARGS = 64, MAX_PATH = 256, PAGE = 4096, SHORTEST_SLEEP_MS = 4 };

int rank, nranks;

static char **args;
static bool used[MAX_ARGS];
static int direct_flag;
static double compute_ms;
static bool timed;
static double io_s;

void fail(const char *what)
{
    fprintf(stderr, "rank %d failed: %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

/* For a call that sets errno. */
static void require_call(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        fail(what);
    }
}

void app_start(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &nranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    require(argc < MAX_ARGS, "too many arguments");
    args = argv + 1;
    direct_flag = option_flag("direct") ? O_DIRECT : 0;
    compute_ms = (double)option_number("compute_ms", 0);
    timed = option_flag("timed");
    srand48(rank + 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

int app_finish(void)
{
    for (int i = 0; args[i]; i++) {
        require(used[i], args[i]);
    }
    if (timed) {
        printf("io_s %.6f\n", io_s);
    }
    MPI_Finalize();
    return 0;
}

static const char *option_text(const char *name)
{
    size_t length = strlen(name);
    for (int i = 0; args[i]; i++) {
        if (strcspn(args[i], "=") == length && strncmp(args[i], name, length) == 0) {
            used[i] = true;
            return args[i] + length + (args[i][length] == '=');
        }
    }
    return NULL;
}

bool option_flag(const char *name)
{
    return option_text(name) != NULL;
}

long option_number(const char *name, long fallback)
{
    const char *text = option_text(name);
    if (!text) {
        return fallback;
    }
    char *unit;
    long value = strtol(text, &unit, 10);
    require(unit != text && (!*unit || !strcmp(unit, "k") || !strcmp(unit, "m")), name);
    return value * (*unit == 'k' ? KIB : *unit == 'm' ? MIB : 1);
}

int option_choice(const char *name, const char *const *choices)
{
    const char *text = option_text(name);
    for (int i = 0; text && choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            return i;
        }
    }
    require(!text, name);
    return 0;
}

void compute(double ms)
{
    static double owed_ms;
    owed_ms += ms;
    if (owed_ms >= SHORTEST_SLEEP_MS) {
        long ns = (long)(owed_ms * 1e6);
        nanosleep(&(struct timespec){.tv_sec = ns / 1000000000, .tv_nsec = ns % 1000000000}, NULL);
        owed_ms = 0;
    }
}

void compute_part(long parts)
{
    compute(compute_ms / (double)parts);
}

char *new_buffer(long size)
{
    size_t rounded = (size_t)(size / PAGE + 1) * PAGE;
    char *buffer = aligned_alloc(PAGE, rounded);
    require(buffer != NULL, "out of memory");
    return memset(buffer, 'a' + rank, rounded);
}

long *new_order(long count, bool shuffle)
{
    long *order = calloc((size_t)count + 1, sizeof *order);
    require(order != NULL, "out of memory");
    for (long i = 0; i < count; i++) {
        long j = shuffle ? lrand48() % (i + 1) : i;
        order[i] = order[j];
        order[j] = i;
    }
    return order;
}

int open_file(Direction direction, const char *format, ...)
{
    char path[MAX_PATH];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(path, sizeof path, format, values);
    va_end(values);
    require(length >= 0 && length < MAX_PATH, "a path is too long");
    int fd = open(path, (direction == WRITE ? O_RDWR | O_CREAT : O_RDONLY) | direct_flag, 0644);
    require_call(fd >= 0, path);
    return fd;
}

void close_file(int fd)
{
    require_call(fd < 0 || close(fd) == 0, "close");
}

FILE *open_stream(Direction direction, const char *path)
{
    FILE *stream = fopen(path, direction == WRITE ? "w" : "r");
    require_call(stream != NULL, path);
    return stream;
}

void flush_stream(FILE *stream)
{
    require_call(fflush(stream) == 0, "fflush");
}

void close_stream(FILE *stream)
{
    require_call(!stream || fclose(stream) == 0, "fclose");
}

MPI_File open_mpi_file(Direction direction, const char *path)
{
    MPI_File file;
    int mode = direction == WRITE ? MPI_MODE_RDWR | MPI_MODE_CREATE : MPI_MODE_RDONLY;
    require(MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS, path);
    return file;
}

static double now_s(void)
{
    return timed ? MPI_Wtime() : 0;
}

void transfer(Direction direction, int fd, char *data, long size, long offset, long request)
{
    require(request > 0, "a request must have a size");
    double start_s = now_s();
    for (long done = 0; done < size; done += request) {
        size_t n = (size_t)(size - done < request ? size - done : request);
        ssize_t moved = direction == WRITE ? pwrite(fd, data + done, n, offset + done)
                                           : pread(fd, data + done, n, offset + done);
        require_call(moved >= 0, direction == WRITE ? "pwrite" : "pread");
        require(moved == (ssize_t)n,
                direction == WRITE ? "a short write" : "an input is too short");
    }
    io_s += now_s() - start_s;
}

void sync_file(int fd)
{
    double start_s = now_s();
    require_call(fsync(fd) == 0, "fsync");
    io_s += now_s() - start_s;
}
