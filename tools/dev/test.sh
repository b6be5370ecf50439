# `./dev test`: CTest and pytest, on the optimised build and on one with sanitizers.

run_tests() {
    local folder
    require_build cmocka sanitizers python
    get_fio || exit
    want_other_fio
    want_store_tools
    want_chromium
    want_mpi
    want_slurm
    want_install_tools
    use_venv test python
    build_optimised all -DWHYSLOW_TESTS=ON
    want_packages
    build_in build-sanitize all -DCMAKE_BUILD_TYPE=RelWithDebInfo -DWHYSLOW_SANITIZE=ON \
        -DWHYSLOW_TESTS=ON
    names_a_test "$@" || set -- "$@" "$ROOT/tests"
    for folder in build build-sanitize; do
        step "ctest in $folder/" run_ctest "$ROOT/$folder"
        step "pytest on $folder/whyslow" run_pytest "$ROOT/$folder/whyslow" "$@"
    done
    conclude "all tests passed"
}

# `./dev races`. Not part of `./dev test`, since ThreadSanitizer does not start on every kernel.
run_races() {
    require_build sanitizers python
    get_fio || exit
    want_mpi
    use_venv test python
    build_in build-races whyslow -DCMAKE_BUILD_TYPE=RelWithDebInfo -DWHYSLOW_TSAN=ON
    export UCX_MEM_EVENTS=no # MPICH's UCX and ThreadSanitizer would both patch mmap
    step "pytest on build-races/whyslow" run_pytest "$ROOT/build-races/whyslow" "$ROOT/tests" \
        -k "number_of_threads or depend_on_threads or metadata_still_runs or met_targets_pass"
    conclude "no race was seen"
}

# conda-forge has none.
want_chromium() {
    locked "$DEPS" install_if_apt chromium ||
        say "going on without Chromium, so no HTML report is opened in a browser"
}

want_mpi() {
    locked "$DEPS" install_if_apt mpi || say "going on without MPICH, so nothing is run under MPI"
}

# Only root can start it.
want_slurm() {
    ((EUID == 0)) || return 0
    locked "$DEPS" install_if_apt slurm || say "going on without Slurm, so its hook is not tested"
}

want_install_tools() {
    locked "$DEPS" install_if_apt git clang man zsh ||
        say "going on without git, clang, man or zsh, so some ways to install are not tested"
}

# Whether an argument is a path in tests/. Given none, pytest would search the caller's folder.
names_a_test() {
    local argument path
    for argument; do
        path=${argument%%::*}
        [[ $path == *.py || -e $path ]] || continue
        [[ $(readlink -m -- "$path")/ == "$ROOT/tests/"* ]] && return
    done
    return 1
}

run_ctest() (
    cd "$1" && ctest --output-on-failure --parallel "$(job_count)"
)

# run_pytest BINARY ARGUMENT...
run_pytest() {
    WHYSLOW=$1 "$VENV/bin/python" -m pytest -c "$ROOT/pyproject.toml" -n "$(job_count)" "${@:2}"
}
