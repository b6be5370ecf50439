#include "base/pairing.h"

struct candidate {
    double likeness;
    size_t left, right;
};

static int most_alike_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->likeness != b->likeness)
        return a->likeness > b->likeness ? -1 : 1;
    if (a->left != b->left)
        return a->left < b->left ? -1 : 1;
    return (a->right > b->right) - (a->right < b->right);
}

static size_t *unpaired(struct ws_arena *arena, size_t count)
{
    size_t *partners = WS_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        partners[i] = WS_UNPAIRED;
    return partners;
}

struct ws_pairing ws_pair_up(struct ws_arena *arena, size_t lefts, size_t rights,
                             double (*likeness)(const void *context, size_t left, size_t right),
                             const void *context)
{
    struct ws_pairing pairing = {unpaired(arena, lefts), unpaired(arena, rights)};
    struct ws_arena scratch = {0};
    WS_LIST(struct candidate) candidates = {0};
    for (size_t left = 0; left < lefts; left++) {
        for (size_t right = 0; right < rights; right++) {
            struct candidate candidate = {likeness(context, left, right), left, right};
            if (candidate.likeness > 0)
                *WS_PUSH(&scratch, &candidates) = candidate;
        }
    }
    WS_SORT(candidates, most_alike_first);
    WS_EACH (pair, candidates) {
        if (pairing.right_of[pair->left] == WS_UNPAIRED &&
            pairing.left_of[pair->right] == WS_UNPAIRED) {
            pairing.right_of[pair->left] = pair->right;
            pairing.left_of[pair->right] = pair->left;
        }
    }
    ws_arena_free(&scratch);
    return pairing;
}
