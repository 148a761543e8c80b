/*
 * usage: index FEATURES K
 * Times the cluster index beside the exact search, and gives its recall over all the rows.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/context.h"
#include "base/fail.h"
#include "geometry/index.h"
#include "handful/data.h"

static double recall_of(const handful_neighbours *found, const handful_neighbours *exact,
                        size_t rows)
{
    size_t shared = 0;
    for (size_t i = 0; i < rows * exact->k; i++)
        for (size_t j = 0; j < exact->k; j++)
            shared += exact->nearest[i] == found->nearest[i - i % exact->k + j];
    return (double)shared / (double)(rows * exact->k);
}

static handful_status measure(const handful_matrix *x, size_t k, handful_arena *arena,
                              handful_error *err)
{
    const handful_context context = {0};
    handful_neighbours found, exact;
    const double start = handful_seconds();
    HANDFUL_CHECK(handful_index_find(x, k, &context, arena, &found, err));
    const double middle = handful_seconds();
    HANDFUL_CHECK(handful_neighbours_find(x, k, false, &context, arena, &exact, err));
    printf("%zu x %zu, k = %zu: index %.2f s, exact %.2f s; recall %.4f, on its sample %.4f\n",
           x->rows, x->columns, k, middle - start, handful_seconds() - middle,
           recall_of(&found, &exact, x->rows), found.index_recall);
    return HANDFUL_OK;
}

int main(int argc, char **argv)
{
    handful_error err = {"usage: index FEATURES K"};
    handful_data *data = NULL;
    handful_arena arena = {0};
    const size_t k = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    const bool done =
        k > 0 &&
        handful_data_open(argv[1], &(handful_data_options){0}, &(handful_context){0}, &data,
                          &err) == HANDFUL_OK &&
        handful_data_describe(data)->features.values &&
        measure(&handful_data_describe(data)->features, k, &arena, &err) == HANDFUL_OK;
    if (!done)
        fprintf(stderr, "%s\n", err.message);
    handful_arena_release(&arena);
    handful_data_close(data);
    return !done;
}
