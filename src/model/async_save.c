#include "model/async_save.h"

void ws_finding_advise_async_save(struct ws_arena *arena, struct ws_finding *finding)
{
    /* Not dcp.async_save: of plain values under one key, it keeps only one rank's. Mode "x" raises
     * where one rank would overwrite another's file, or the last good checkpoint. */
    static const char *const lines[] = {
        "import concurrent.futures, io, os, torch",
        "writer = concurrent.futures.ThreadPoolExecutor(1)  # once",
        "def write_out(file, data): file.write(data); file.flush(); os.fsync(file); file.close()",
        "snapshot = io.BytesIO(); torch.save(state, snapshot)  # on each rank that saves now",
        ("saving = writer.submit(write_out, open(new_path, \"xb\"), snapshot.getbuffer())"
         "  # a new file for each rank and save"),
        "saving.result()  # later: before the next save, deleting an older one, or exiting",
    };
    finding->fix = ws_arena_printf(
        arena,
        "%s In PyTorch, these lines replace torch.save, and torch.load reads the file as before. "
        "Training still pauses while the state is copied into host memory, which must have room.",
        finding->fix);
    for (size_t i = 0; i < WS_COUNT(lines); i++)
        *WS_PUSH(arena, &finding->commands) = lines[i];
}
