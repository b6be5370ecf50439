/* A delay line beneath Open MPI's TCP transport. The sender goes on at once, as it would on a slow
 * network, and a thread delivers its bytes later, in order. */
#define _GNU_SOURCE
#include "inject.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <threads.h>
#include <unistd.h>

typedef struct Packet {
    struct Packet *next;
    double due_ms;
    int fd;
    size_t size;
    char bytes[];
} Packet;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static Packet *head, *tail;
static double delay_ms;

static void deliver(const Packet *packet)
{
    inject_sleep(packet->due_ms - inject_now_ms());
    for (size_t sent = 0; sent < packet->size;) {
        ssize_t count = write(packet->fd, packet->bytes + sent, packet->size - sent);
        if (count >= 0)
            sent += (size_t)count;
        else if (errno == EAGAIN || errno == EINTR)
            sched_yield();
        else
            return;
    }
}

static int run_line(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!head)
            pthread_cond_wait(&arrived, &lock);
        Packet *packet = head;
        pthread_mutex_unlock(&lock);
        deliver(packet);
        pthread_mutex_lock(&lock);
        head = packet->next;
        free(packet);
    }
    return 0;
}

void link_set_delay(double ms)
{
    static bool started;
    thrd_t thread; /* eztrace would record pthread_create, and so give the fault away. */
    if (ms > 0 && !started && thrd_create(&thread, run_line, NULL) != thrd_success)
        inject_fail("cannot start the delay line");
    started |= ms > 0;
    pthread_mutex_lock(&lock);
    delay_ms = ms;
    pthread_mutex_unlock(&lock);
}

ssize_t writev(int fd, const struct iovec *parts, int count)
{
    pthread_mutex_lock(&lock);
    if (delay_ms == 0 && !head) {
        pthread_mutex_unlock(&lock);
        return syscall(SYS_writev, fd, parts, count);
    }
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    Packet *packet = malloc(sizeof *packet + size);
    if (!packet)
        inject_fail("out of memory");
    *packet = (Packet){.due_ms = inject_now_ms() + delay_ms, .fd = fd};
    for (int i = 0; i < count; i++) {
        memcpy(packet->bytes + packet->size, parts[i].iov_base, parts[i].iov_len);
        packet->size += parts[i].iov_len;
    }
    *(head ? &tail->next : &head) = packet;
    tail = packet;
    pthread_cond_signal(&arrived);
    pthread_mutex_unlock(&lock);
    return (ssize_t)size;
}
