#include "base/ranks.h"

#include <string.h>
#include <xxhash.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/room.h"

handful_share handful_share_of(const handful_context *context)
{
    const handful_ranks *ranks = context->ranks;
    return ranks && ranks->at_task ? (handful_share){ranks->rank, ranks->count}
                                   : (handful_share){0, 1};
}

void handful_ranks_begin(const handful_context *context, handful_task task)
{
    if (!handful_has_ranks(context))
        return;
    context->ranks->broadcast(&task, sizeof task);
    context->ranks->at_task = true;
}

void handful_ranks_end(const handful_context *context)
{
    if (context->ranks)
        context->ranks->at_task = false;
}

handful_status handful_ranks_check_alike(const char *told, const char *own, handful_error *err)
{
    if (strcmp(told, own) == 0)
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_UNSUPPORTED,
                        "this machine computes otherwise than rank 0: use machines of one kind, or "
                        "--precision float32 (it has \"%s\" for \"%s\")",
                        own, told);
}

handful_status handful_ranks_check_file(const handful_context *context, const char *path,
                                        handful_error *err)
{
    if (!path)
        return HANDFUL_OK;
    handful_mapping file;
    HANDFUL_CHECK(handful_file_map(path, &file, err));
    const uint64_t own = XXH3_64bits(file.bytes, file.size);
    handful_file_unmap(&file);
    uint64_t told = own;
    context->ranks->broadcast(&told, sizeof told);
    if (told != own)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "%s differs from rank 0's: give every machine the same file", path);
    return HANDFUL_OK;
}

bool handful_dismiss(handful_ranks *ranks)
{
    if (ranks->at_task)
        return false;
    handful_task task = HANDFUL_TASK_LEAVE;
    ranks->broadcast(&task, sizeof task);
    return true;
}

handful_status handful_ranks_tell(const handful_context *context, void *request, size_t size,
                                  handful_matrix *matrix, handful_arena *arena, handful_error *err)
{
    if (handful_share_of(context).count > 1)
        context->ranks->broadcast(request, size);
    return matrix ? handful_ranks_tell_array(context, &matrix->values, matrix->rows,
                                             matrix->columns * sizeof(float), arena, err)
                  : HANDFUL_OK;
}

handful_status handful_ranks_tell_array(const handful_context *context, void *pointer, size_t count,
                                        size_t size, handful_arena *arena, handful_error *err)
{
    const handful_share share = handful_share_of(context);
    void *items = NULL;
    memcpy(&items, pointer, sizeof items);
    if (share.count == 1 || !items)
        return HANDFUL_OK;
    if (share.rank > 0) {
        HANDFUL_CHECK(handful_arena_alloc_among(context->ranks->on_this_machine, arena, count, size,
                                                "rank 0's data", &items, err));
        memcpy(pointer, &items, sizeof items);
    }
    context->ranks->broadcast(items, count * size);
    return HANDFUL_OK;
}

handful_status handful_ranks_tell_text(const handful_context *context, const char **text,
                                       handful_arena *arena, handful_error *err)
{
    const bool tells = handful_share_of(context).rank == 0;
    size_t size = tells && *text ? strlen(*text) + 1 : 0;
    HANDFUL_CHECK(handful_ranks_tell(context, &size, sizeof size, NULL, arena, err));
    if (!tells)
        *text = size ? "" : NULL;
    return handful_ranks_tell_array(context, text, size, 1, arena, err);
}
