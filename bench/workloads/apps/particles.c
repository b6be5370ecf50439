/* A particle code that dumps `fields` HDF5 datasets of doubles per step, or loads them with
 * `load`. Each rank holds `count` particles and moves `batch` of them per call. */
#include "app.h"

#include <hdf5.h>
#include <stdlib.h>

typedef enum { INDEPENDENT, COLLECTIVE, FILES } Api;
static const char *const APIS[] = {"independent", "collective", "files", NULL};

typedef struct {
    Api api;
    Direction direction;
    hsize_t count, batch, first, total;
    bool cyclic; /* the ranks' batches take turns in the dataset */
    bool flush;
    hid_t transfer;
    char *values;
} Dump;

static hid_t open_dump(const Dump *d, bool aligned)
{
    char path[32] = "particles.h5";
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (d->api == FILES) {
        snprintf(path, sizeof path, "particles.%d.h5", rank);
        H5Pset_sieve_buf_size(access, 0);
    } else {
        H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    }
    if (aligned) {
        H5Pset_alignment(access, 4 * KIB, 4 * KIB);
    }
    hid_t file = d->direction == WRITE ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                       : H5Fopen(path, H5F_ACC_RDONLY, access);
    require(file >= 0, path);
    H5Pclose(access);
    return file;
}

static void move_selection(const Dump *d, hid_t set, hid_t space, hsize_t count)
{
    hid_t memory = H5Screate_simple(1, &count, NULL);
    herr_t status = d->direction == WRITE
                        ? H5Dwrite(set, H5T_NATIVE_DOUBLE, memory, space, d->transfer, d->values)
                        : H5Dread(set, H5T_NATIVE_DOUBLE, memory, space, d->transfer, d->values);
    require(status >= 0, "HDF5 transfer");
    H5Sclose(memory);
    if (d->flush) {
        require(H5Fflush(set, H5F_SCOPE_LOCAL) >= 0, "H5Fflush");
    }
}

static void move_field(const Dump *d, hid_t file, const char *name)
{
    hid_t space = H5Screate_simple(1, &d->total, NULL);
    hid_t set = d->direction == WRITE ? H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space,
                                                   H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                                      : H5Dopen2(file, name, H5P_DEFAULT);
    require(set >= 0, name);
    hsize_t batches = d->count / d->batch;
    hsize_t first = d->cyclic ? (hsize_t)rank * d->batch : d->first;
    hsize_t stride = d->cyclic ? (hsize_t)nranks * d->batch : d->batch;
    hsize_t per_call = d->api == COLLECTIVE ? batches : 1;
    for (hsize_t b = 0; b < batches; b += per_call) {
        hsize_t start = first + b * stride;
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &stride, &per_call, &d->batch);
        move_selection(d, set, space, per_call * d->batch);
    }
    require(H5Dclose(set) >= 0, "H5Dclose");
    H5Sclose(space);
}

int main(int argc, char **argv)
{
    app_start(argc, argv);
    hsize_t count = (hsize_t)option_number("count", 128 * KIB);
    hsize_t heavy = (hsize_t)option_number("heavy", 1); /* rank 0 holds this many shares */
    Dump d = {
        .api = (Api)option_choice("api", APIS),
        .direction = option_flag("load") ? READ : WRITE,
        .count = rank == 0 ? heavy * count : count,
        .batch = (hsize_t)option_number("batch", (long)count),
        .cyclic = option_flag("cyclic"),
        .flush = option_flag("flush"),
        .transfer = H5Pcreate(H5P_DATASET_XFER),
    };
    require(d.batch > 0, "a batch must hold a particle");
    long steps = option_number("steps", 2);
    long fields = option_number("fields", 4);
    long late_ms = option_number("late_ms", 0); /* extra work per field on rank 1 */
    d.first = d.api == FILES || rank == 0 ? 0 : (heavy + (hsize_t)rank - 1) * count;
    d.total = d.api == FILES ? d.count : (heavy + (hsize_t)nranks - 1) * count;
    d.values = new_buffer((long)(d.count * sizeof(double)));
    if (d.api == COLLECTIVE) {
        H5Pset_dxpl_mpio(d.transfer, H5FD_MPIO_COLLECTIVE);
    }

    hid_t file = open_dump(&d, !option_flag("unaligned"));
    for (long step = 0; step < steps; step++) {
        MPI_Barrier(MPI_COMM_WORLD); /* stands for particle migration */
        compute_part(steps);
        for (long field = 0; field < fields; field++) {
            char name[64];
            snprintf(name, sizeof name, "step%ld.field%ld", step, field);
            compute(rank == 1 ? (double)late_ms : 0);
            move_field(&d, file, name);
        }
    }
    require(H5Fclose(file) >= 0, "H5Fclose");
    H5Pclose(d.transfer);
    free(d.values);
    return app_finish();
}
