/* In place of libFuzzer: gives a target the files that are named, with any compiler. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "target.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct stat about;
        FILE *file = stat(argv[i], &about) == 0 ? fopen(argv[i], "rbe") : NULL;
        if (!file) {
            perror(argv[i]);
            return EXIT_FAILURE;
        }
        /* No more room than it needs, so that a sanitizer sees where the input ends. */
        uint8_t *data = ws_malloc(about.st_size ? (size_t)about.st_size : 1);
        size_t size = fread(data, 1, (size_t)about.st_size, file);
        fclose(file);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
