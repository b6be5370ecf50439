/* A render farm. For each frame a rank loads its textures, shades `tiles` tiles of `tile` bytes,
 * and saves them to one movie file per rank, to a file per tile, or pixel by pixel with STDIO. */
#include "app.h"

#include <stdlib.h>

enum { PIXEL = 16 };

typedef enum { MOVIE, TILES, PIXELS } Output;
static const char *const OUTPUTS[] = {"movie", "tiles", "pixels", NULL};

typedef struct {
    Output output;
    long size;
    bool sync, reopen;
    char *pixels;
    int movie;
    FILE *stream;
} Film;

static void load_textures(long count, long size)
{
    char *texels = new_buffer(size);
    for (long i = 0; i < count; i++) {
        int fd = open_file(READ, "texture.%ld", rank * count + i);
        transfer(READ, fd, texels, size, 0, 4 * MIB);
        close_file(fd);
    }
    free(texels);
}

static void save_tile(Film *f, long number)
{
    if (f->output == PIXELS) {
        for (long at = 0; at < f->size; at += PIXEL) {
            require(fwrite(f->pixels + at, PIXEL, 1, f->stream) == 1, "fwrite");
        }
        return;
    }
    bool own_file = f->output == TILES;
    int fd = own_file ? open_file(WRITE, "tile%ld.%d", number, rank) : f->movie;
    transfer(WRITE, fd, f->pixels, f->size, own_file ? 0 : number * f->size, f->size);
    if (f->sync) {
        sync_file(fd);
    }
    if (own_file) {
        close_file(fd);
    } else if (f->reopen) {
        close_file(fd);
        f->movie = open_file(WRITE, "movie.%d", rank);
    }
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    Film f = {
        .output = (Output)option_choice("output", OUTPUTS),
        .size = option_number("tile", MIB),
        .sync = option_flag("sync"),
        .reopen = option_flag("reopen"),
    };
    long frames = option_number("frames", 4);
    long heavy = option_number("heavy", 1); /* the last rank renders this many shares */
    long tiles = option_number("tiles", 1) * (rank == nranks - 1 ? heavy : 1);
    long textures = option_number("textures", 0);
    long texture = option_number("texture", MIB);
    bool reload = option_flag("reload"); /* textures are not kept between frames */

    f.pixels = new_buffer(f.size);
    f.movie = f.output == MOVIE ? open_file(WRITE, "movie.%d", rank) : -1;
    char path[32];
    snprintf(path, sizeof path, "frames.%d.pam", rank);
    f.stream = f.output == PIXELS ? open_stream(WRITE, path) : NULL;
    for (long frame = 0; frame < frames; frame++) {
        if (frame == 0 || reload) {
            load_textures(textures, texture);
        }
        compute_part(frames);
        for (long tile = 0; tile < tiles; tile++) {
            save_tile(&f, frame * tiles + tile);
        }
    }
    close_file(f.movie);
    close_stream(f.stream);
    free(f.pixels);
    return app_finish();
}
