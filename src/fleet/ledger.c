#include "fleet/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "read/job/group.h"

static const char *const state_names[] = {"pending", "diagnosed", "copy", "unreadable", "foreign"};

int64_t ws_ledger_folder(struct ws_store *store, const char *path)
{
    return WS_STORE_INTEGER(store, "SELECT id FROM folders WHERE path = ?", "t", path);
}

bool ws_ledger_knows(struct ws_store *store, int64_t folder, const char *name, int64_t size,
                     int64_t modified_ns)
{
    return folder != 0 &&
           WS_STORE_INTEGER(store,
                            "SELECT 1 FROM files WHERE folder = ? AND name = ? AND size = ?"
                            " AND modified_ns = ? AND state != 'unreadable'",
                            "itii", folder, name, size, modified_ns);
}

struct chain {
    struct ws_arena arena;
    struct ws_chore chore;
    bool pending;
    int64_t reach; /* the latest start of a log that may still belong to it */
};

static size_t end_chain(struct chain *chain, struct ws_buf *orders)
{
    size_t count = chain->pending ? chain->chore.files.count : 0;
    if (count > 0)
        ws_chore_pack(orders, &chain->chore);
    ws_arena_free(&chain->arena);
    *chain = (struct chain){0};
    return count;
}

/* The logs of one user and job id, in stretches of time between which no job can lie. */
static size_t take_chains(struct ws_store *store, const struct ws_ledger_place *place,
                          struct ws_buf *orders)
{
    sqlite3_stmt *row = ws_store_query(
        store,
        "SELECT files.id, path || '/' || name, state = 'pending', job, start_time, end_time"
        " FROM files JOIN folders ON folders.id = folder WHERE jobid = ? AND uid = ? AND kind = ?"
        " AND state IN ('pending', 'diagnosed', 'copy') ORDER BY start_time",
        "iii", place->jobid, place->uid, place->kind);
    struct chain chain = {0};
    size_t count = 0;
    while (ws_store_next(store, row)) {
        int64_t start_time = sqlite3_column_int64(row, 4);
        int64_t reach =
            place->kind == WS_ONE_PROCESS ? sqlite3_column_int64(row, 5) + (int64_t)WS_LONGEST_GAP_S
            : place->kind == WS_MPI_SNAPSHOT ? start_time + (int64_t)WS_LARGEST_SKEW_S + 1
                                             : start_time;
        if (start_time > chain.reach)
            count += end_chain(&chain, orders);
        chain.reach = reach > chain.reach ? reach : chain.reach;
        chain.pending |= sqlite3_column_int(row, 2);
        *WS_PUSH(&chain.arena, &chain.chore.files) = (struct ws_scanned_file){
            .path = ws_arena_strdup(&chain.arena, ws_store_text(row, 1)),
            .row = sqlite3_column_int64(row, 0),
            .old_job = sqlite3_column_int64(row, 3),
        };
    }
    return count + end_chain(&chain, orders);
}

void ws_ledger_take_pending(struct ws_store *store, struct ws_ledger_place *place, size_t enough,
                            struct ws_buf *orders)
{
    if (!place->begun)
        *place = (struct ws_ledger_place){true, INT64_MIN, INT64_MIN, -1};
    sqlite3_stmt *row =
        ws_store_query(store,
                       "SELECT DISTINCT jobid, uid, kind FROM files INDEXED BY files_pending WHERE "
                       "state = 'pending'"
                       " AND (jobid, uid, kind) > (?, ?, ?) ORDER BY jobid, uid, kind",
                       "iii", place->jobid, place->uid, place->kind);
    for (size_t count = 0; count < enough && ws_store_next(store, row);) {
        *place =
            (struct ws_ledger_place){true, sqlite3_column_int64(row, 0),
                                     sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2)};
        count += take_chains(store, place, orders);
    }
    sqlite3_reset(row);
}

static int64_t folder_of(struct ws_store *store, struct ws_arena *arena, const char *file)
{
    const char *path = ws_arena_strndup(arena, file, (size_t)(strrchr(file, '/') - file));
    int64_t folder = ws_ledger_folder(store, path);
    if (folder != 0)
        return folder;
    WS_STORE_RUN(store, "INSERT INTO folders(path) VALUES (?)", "t", path);
    return sqlite3_last_insert_rowid(store->db);
}

void ws_ledger_note_barred(struct ws_store *store, const char *path, const char *cause)
{
    struct ws_arena arena = {0};
    WS_STORE_RUN(store,
                 "INSERT OR IGNORE INTO files(folder, name, state, cause)"
                 " VALUES (?, ?, 'unreadable', ?)",
                 "itt", folder_of(store, &arena, path), strrchr(path, '/') + 1, cause);
    ws_arena_free(&arena);
}

/* A file that has become another job's log leaves the first job as history. One that cannot be read
 * just now keeps its job, which is replaced once it can. */
static void write_header(struct ws_store *store, struct ws_arena *arena,
                         const struct ws_scanned_file *file)
{
    const char *name = strrchr(file->path, '/') + 1;
    int64_t folder = folder_of(store, arena, file->path);
    if (file->state != WS_PENDING) {
        WS_STORE_RUN(
            store,
            "INSERT INTO files(folder, name, size, modified_ns, state, cause)"
            " VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, '')) ON CONFLICT(folder, name) DO UPDATE"
            " SET size = ?3, modified_ns = ?4, state = ?5, cause = nullif(?6, '')",
            "itiitt", folder, name, file->size, file->modified_ns, state_names[file->state],
            file->cause);
        return;
    }
    WS_STORE_RUN(
        store,
        "INSERT INTO files(folder, name, size, modified_ns, state, jobid, uid, kind,"
        " start_time, end_time) VALUES (?1, ?2, ?3, ?4, 'pending', ?5, ?6, ?7, ?8, ?9)"
        " ON CONFLICT(folder, name) DO UPDATE SET size = ?3, modified_ns = ?4,"
        " state = 'pending', cause = NULL, jobid = ?5, uid = ?6, kind = ?7, start_time = ?8,"
        " end_time = ?9, job = CASE WHEN (jobid, uid, start_time) = (?5, ?6, ?8) THEN job END",
        "itiiiiiii", folder, name, file->size, file->modified_ns, file->jobid, file->uid,
        file->kind, file->start_time, file->end_time);
}

static void delete_job(struct ws_store *store, int64_t id)
{
    WS_STORE_RUN(store, "DELETE FROM jobs WHERE id = ?", "i", id);
    WS_STORE_RUN(store, "DELETE FROM details WHERE job = ?", "i", id);
    WS_STORE_RUN(store, "DELETE FROM findings WHERE job = ?", "i", id);
    WS_STORE_RUN(store, "DELETE FROM laggards WHERE job = ?", "i", id);
    WS_STORE_RUN(store, "DELETE FROM slow_servers WHERE job = ?", "i", id);
}

/* The same MPI run, as it was seen while it ran if `job` is finished, or else as it ended. Only the
 * job id tells it from another task of its array, and a snapshot that lacks ranks may lack that. */
static int64_t find_twin(struct ws_store *store, const struct ws_scanned_job *job)
{
    if (!job->is_mpi)
        return 0;
    int64_t skew = (int64_t)WS_LARGEST_SKEW_S << WS_ID_SHIFT;
    return WS_STORE_INTEGER(
        store,
        "SELECT id FROM details JOIN jobs ON id = job"
        " WHERE job BETWEEN ?1 - ?2 AND ?1 + ?2 AND unfinished != ?3 AND uid = ?4"
        " AND nprocs = ?5 AND program = ?6"
        " AND (jobid = ?7 OR CASE WHEN ?3 THEN ?8 ELSE logs END < nprocs)"
        " ORDER BY jobid != ?7, abs(job - ?1)",
        "iiiiitii", job->id, skew, (int64_t)job->unfinished, job->uid, job->nprocs, job->program,
        job->jobid, job->logs);
}

/* A job that is there already, from logs that have since been moved, is replaced. */
static int64_t free_id(struct ws_store *store, const struct ws_scanned_job *job)
{
    for (int64_t id = job->id;; id++) {
        int64_t held =
            WS_STORE_INTEGER(store, "SELECT 1 + (uid = ? AND jobid = ?) FROM details WHERE job = ?",
                             "iii", job->uid, job->jobid, id);
        if (held == 2)
            delete_job(store, id);
        if (held != 1)
            return id;
    }
}

/* Gives its id; 0 if it is only a snapshot of a job that has ended. */
static int64_t write_job(struct ws_store *store, const struct ws_scanned_job *job)
{
    int64_t twin = find_twin(store, job);
    if (twin != 0 && job->unfinished)
        return 0;
    if (twin != 0) {
        delete_job(store, twin);
        WS_STORE_RUN(
            store,
            "UPDATE files SET state = 'copy', job = NULL WHERE jobid = 0 AND uid = ? AND job = ?"
            " AND state = 'diagnosed'",
            "ii", job->uid, twin);
    }
    int64_t id = free_id(store, job);
    WS_STORE_RUN(store, "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))",
                 "itttirrrrrrt", id, job->user, job->program, job->mount, job->nprocs,
                 job->runtime_s, job->io_s, job->lost_s, job->mount_bytes, job->transfer_s,
                 job->pace, job->servers);
    WS_STORE_RUN(store, "INSERT INTO details VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 "iiiittrriittti", id, job->uid, job->jobid, job->start_time, job->exe,
                 job->file_system, job->bytes[WS_READ], job->bytes[WS_WRITE], (int64_t)job->partial,
                 (int64_t)job->unfinished, ws_blame_name(job->blame), job->verdict, job->log,
                 job->logs);
    WS_EACH (finding, job->findings)
        WS_STORE_RUN(store, "INSERT INTO findings VALUES (?, ?, ?, ?, nullif(?, ''))", "ittrt", id,
                     finding->id, ws_severity_name(finding->severity), finding->cost_s,
                     finding->caused_by);
    WS_EACH (laggard, job->laggards)
        WS_STORE_RUN(store, "INSERT OR REPLACE INTO laggards VALUES (?, ?, ?, ?)", "iirr", id,
                     laggard->server, laggard->slowdown, laggard->lost_s);
    WS_EACH (ost, job->slow_servers)
        WS_STORE_RUN(store, "INSERT OR REPLACE INTO slow_servers VALUES (?, ?, ?)", "iti", id,
                     ost->mount, ost->server);
    return id;
}

/* A job that a file was counted in, as the store has it. */
struct earlier {
    int64_t id, start_time, logs;
    double end_time;
    bool unfinished;
};

static bool find_earlier(struct ws_store *store, int64_t id, struct earlier *out)
{
    sqlite3_stmt *row = ws_store_query(store,
                                       "SELECT start_time, logs, start_time + runtime_s, unfinished"
                                       " FROM details JOIN jobs ON id = job WHERE job = ?",
                                       "i", id);
    bool found = ws_store_next(store, row);
    if (found)
        *out = (struct earlier){id, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                sqlite3_column_double(row, 2), sqlite3_column_int(row, 3) != 0};
    sqlite3_reset(row);
    return found;
}

/* Starts are whole seconds, so ends may be one out. */
static double end_of(const struct ws_scanned_job *job)
{
    return (double)job->start_time + job->runtime_s;
}

/* Whether the job is what a purge has left of the earlier one's logs. */
static bool is_remnant(const struct ws_scanned_job *job, const struct earlier *earlier)
{
    return !job->is_mpi && !earlier->unfinished && job->logs < earlier->logs &&
           job->start_time >= earlier->start_time && end_of(job) <= earlier->end_time + 1;
}

/* Whether the job stands for the earlier one, although none of that one's files may be left. */
static bool succeeds(const struct ws_scanned_job *job, const struct earlier *earlier)
{
    if (job->is_mpi)
        return false;
    if (earlier->unfinished)
        return (double)job->start_time <= earlier->end_time + 1 &&
               end_of(job) + 1 >= (double)earlier->start_time;
    return job->logs >= earlier->logs && job->start_time <= earlier->start_time &&
           end_of(job) + 1 >= earlier->end_time;
}

/* Deletes the job that a file was counted in, if the chore's jobs take its place. If they are only
 * remnants of it, it stays, and their `ids` are its own. */
static void settle_earlier(struct ws_store *store, const struct ws_chore *chore, int64_t id,
                           int64_t *ids)
{
    struct earlier earlier;
    if (!find_earlier(store, id, &earlier))
        return;
    bool replaced = false;
    bool stays = false;
    WS_EACH (file, chore->files)
        replaced |= file->old_job == id && file->state <= WS_COPY;
    for (size_t i = 0; i < chore->jobs.count; i++) {
        const struct ws_scanned_job *job = &chore->jobs.items[i];
        replaced |= succeeds(job, &earlier);
        if (is_remnant(job, &earlier)) {
            WS_STORE_RUN(store, "UPDATE details SET log = ? WHERE job = ?", "ti", job->log, id);
            ids[i] = id;
            stays = true;
        }
    }
    if (replaced && !stays)
        delete_job(store, id);
}

static void write_jobs(struct ws_store *store, struct ws_arena *arena, const struct ws_chore *chore)
{
    int64_t *ids = WS_NEW(arena, int64_t, chore->jobs.count);
    int64_t settled = 0;
    WS_EACH (file, chore->files)
        if (file->old_job != 0 && file->old_job != settled)
            settle_earlier(store, chore, settled = file->old_job, ids);
    for (size_t i = 0; i < chore->jobs.count; i++)
        ids[i] = ids[i] ? ids[i] : write_job(store, &chore->jobs.items[i]);
    WS_EACH (file, chore->files) {
        int64_t id = file->state == WS_DIAGNOSED ? ids[file->job]
                     : file->state == WS_COPY    ? 0
                                                 : file->old_job;
        WS_STORE_RUN(
            store,
            "UPDATE files SET state = ?, cause = nullif(?, ''), job = nullif(?, 0) WHERE id = ?",
            "ttii", state_names[file->state == WS_DIAGNOSED && id == 0 ? WS_COPY : file->state],
            file->cause, id, file->row);
    }
}

void ws_ledger_write(struct ws_store *store, const struct ws_chores *chores)
{
    struct ws_arena arena = {0};
    WS_STORE_RUN(store, "BEGIN IMMEDIATE", "");
    WS_EACH (chore, *chores) {
        if (!chore->headers_only)
            write_jobs(store, &arena, chore);
        for (size_t i = 0; chore->headers_only && i < chore->files.count; i++)
            write_header(store, &arena, &chore->files.items[i]);
    }
    WS_STORE_RUN(store, "COMMIT", "");
    ws_arena_free(&arena);
}

/* Whether nothing is there any more, or a folder that can now be listed. */
static bool is_settled(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR;
    DIR *folder = S_ISDIR(status.st_mode) ? opendir(path) : NULL;
    if (folder)
        closedir(folder);
    return folder != NULL;
}

void ws_ledger_forget_gone(struct ws_store *store)
{
    struct ws_arena arena = {0};
    struct ws_numbers gone = {0};
    sqlite3_stmt *row =
        ws_store_query(store,
                       "SELECT files.id, path || '/' || name FROM files JOIN folders"
                       " ON folders.id = folder WHERE state = 'unreadable'",
                       "");
    while (ws_store_next(store, row))
        if (is_settled(ws_store_text(row, 1)))
            *WS_PUSH(&arena, &gone) = sqlite3_column_int64(row, 0);
    WS_STORE_RUN(store, "BEGIN", "");
    WS_EACH (id, gone)
        WS_STORE_RUN(store, "DELETE FROM files WHERE id = ?", "i", *id);
    WS_STORE_RUN(store, "COMMIT", "");
    ws_arena_free(&arena);
}
