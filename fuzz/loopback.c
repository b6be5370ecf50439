#include "loopback.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buf.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ws_buf response;
static int listener = -1;

static void *serve(void *unused)
{
    for (int client; (client = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(client)) {
        char request[1 << 14];
        if (read(client, request, sizeof request) <= 0)
            continue;
        pthread_mutex_lock(&lock);
        send(client, response.data, response.length, MSG_NOSIGNAL);
        pthread_mutex_unlock(&lock);
        /* Closing with the request unread would reset the connection. */
        shutdown(client, SHUT_WR);
        while (read(client, request, sizeof request) > 0)
            ;
    }
    return unused;
}

static unsigned start(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    pthread_t thread;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0 ||
        pthread_create(&thread, NULL, serve, NULL) != 0)
        abort();
    return ntohs(address.sin_port);
}

const char *ws_fuzz_serve(const char *bytes, size_t size)
{
    static char url[32];
    if (!*url)
        snprintf(url, sizeof url, "http://127.0.0.1:%u", start());
    pthread_mutex_lock(&lock);
    ws_buf_free(&response);
    ws_buf_append(&response, bytes, size);
    pthread_mutex_unlock(&lock);
    return url;
}
