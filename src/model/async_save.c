#include "model/async_save.h"

void ws_finding_advise_async_save(struct ws_arena *arena, struct ws_finding *finding)
{
    /* async_save raises if its process group has only NCCL. */
    static const char *const lines[] = {
        "import torch.distributed as dist, torch.distributed.checkpoint as dcp  # for async_save",
        "group = dist.new_group(backend=\"gloo\") if dist.is_initialized() else None  # once",
        ("saving = dcp.async_save(state, checkpoint_id=new_directory, process_group=group)"
         "  # on every rank; load with dcp.load"),
        "saving.result()  # later: before the next save, and before exiting",
    };
    finding->fix = ws_arena_printf(
        arena,
        "%s In PyTorch 2.4 or later, every rank must call async_save. It changes the checkpoint's "
        "format to a directory, which dcp.load reads and torch.load does not.",
        finding->fix);
    for (size_t i = 0; i < WS_COUNT(lines); i++)
        *WS_PUSH(arena, &finding->commands) = lines[i];
}
