/* Wraps LAMMPS's Lennard-Jones force routine, which runs once in set-up and once a step. It counts
 * the steps, and sleeps for each atom that the rank owns, as if the potential were a costly one, so
 * that several ranks can share a core without waiting for it. */
#define _GNU_SOURCE
#include "inject.h"

#include <dlfcn.h>

#define COMPUTE "_ZN9LAMMPS_NS9PairLJCut7computeEii"
#define MS_PER_ATOM 0.03

/* How every LAMMPS style begins. */
typedef struct {
    void *methods, *lammps;
} Style;

void pair_compute(Style *pair, int energy, int virial) __asm__(COMPUTE);

void pair_compute(Style *pair, int energy, int virial)
{
    static void (*compute)(Style *, int, int);
    static int (*setting)(void *, const char *);
    static int step = -1;
    if (!compute) {
        *(void **)&compute = dlsym(RTLD_NEXT, COMPUTE);
        *(void **)&setting = dlsym(RTLD_NEXT, "lammps_extract_setting");
        if (!compute || !setting)
            inject_fail("this LAMMPS lacks a routine that is wrapped");
    }
    inject_step(step);
    compute(pair, energy, virial);
    inject_work(step++, "pair", MS_PER_ATOM * setting(pair->lammps, "nlocal"));
}
