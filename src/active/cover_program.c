/*
 * A binary column for each site that covers something, then one for each demand that says it is an
 * outlier. A row for each demand, then one for the budget and one for the outliers.
 */
#include "active/cover_program.h"

#if HANDFUL_WITH_HIGHS
/* The header declares a static function that it never defines. */
#pragma GCC diagnostic ignored "-Wunused-function"
#include <interfaces/highs_c_api.h>
#include <math.h>

#include "base/fail.h"
#include "base/memory.h"

typedef struct {
    HighsInt columns, rows, entries;
    size_t used_sites;
    size_t *site_of;         /* for each column */
    HighsInt *start, *index; /* the matrix, by columns; every entry is 1 */
    HighsInt *integral;
    double *zeros, *ones, *row_lower, *row_upper, *solution;
} model;

static void lay_out(const handful_cover_program *p, size_t *place, model *m)
{
    for (size_t i = 0; i < p->link_count; i++)
        place[p->links[i].site]++;
    for (size_t site = 0; site < p->sites; site++) {
        const size_t links = place[site];
        if (links == 0)
            continue;
        m->site_of[m->used_sites++] = site;
        m->start[m->columns++] = m->entries;
        place[site] = (size_t)m->entries;
        m->entries += (HighsInt)links;
        m->index[m->entries++] = (HighsInt)p->demands;
    }
    for (size_t i = 0; i < p->link_count; i++)
        m->index[place[p->links[i].site]++] = (HighsInt)p->links[i].demand;
    for (size_t demand = 0; demand < p->demands; demand++) {
        m->start[m->columns++] = m->entries;
        m->index[m->entries++] = (HighsInt)demand;
        m->index[m->entries++] = (HighsInt)p->demands + 1;
        m->row_lower[demand] = 1;
        m->row_upper[demand] = INFINITY;
    }
    m->row_upper[p->demands] = (double)p->budget;
    m->row_upper[p->demands + 1] = (double)p->outliers;
    for (HighsInt i = 0; i < m->entries; i++)
        m->ones[i] = 1;
    for (HighsInt i = 0; i < m->columns; i++)
        m->integral[i] = kHighsVarTypeInteger;
}

static handful_status build(const handful_cover_program *p, handful_arena *arena, model *m,
                            handful_error *err)
{
    const size_t columns = p->sites + p->demands, rows = p->demands + 2;
    const size_t entries = p->link_count + p->sites + 2 * p->demands;
    size_t *place = handful_arena_alloc(arena, p->sites, sizeof *place);
    *m = (model){.rows = (HighsInt)rows,
                 .site_of = handful_arena_alloc(arena, p->sites, sizeof(size_t)),
                 .start = handful_arena_alloc(arena, columns, sizeof(HighsInt)),
                 .index = handful_arena_alloc(arena, entries, sizeof(HighsInt)),
                 .integral = handful_arena_alloc(arena, columns, sizeof(HighsInt)),
                 .zeros = handful_arena_alloc(arena, columns, sizeof(double)),
                 .ones = handful_arena_alloc(arena, entries, sizeof(double)),
                 .row_lower = handful_arena_alloc(arena, rows, sizeof(double)),
                 .row_upper = handful_arena_alloc(arena, rows, sizeof(double)),
                 .solution = handful_arena_alloc(arena, columns, sizeof(double))};
    if (arena->failed)
        return handful_fail_memory(err, "the integer program");
    lay_out(p, place, m);
    return HANDFUL_OK;
}

handful_status handful_cover_solve(const handful_cover_program *program, handful_cover *cover,
                                   handful_error *err)
{
    handful_status status;
    handful_arena arena = {0};
    model m;
    void *highs = Highs_create();
    HANDFUL_TRY(build(program, &arena, &m, err));
    Highs_setBoolOptionValue(highs, "output_flag", 0);
    Highs_setIntOptionValue(highs, "threads", 1);
    /* These take time quadratic in the budget's row, and do not look at the clock meanwhile. */
    Highs_setStringOptionValue(highs, "presolve", "off");
    Highs_setBoolOptionValue(highs, "mip_detect_symmetry", 0);
    Highs_setDoubleOptionValue(highs, "time_limit", program->seconds);
    if (Highs_passMip(highs, m.columns, m.rows, m.entries, kHighsMatrixFormatColwise,
                      kHighsObjSenseMinimize, 0, m.zeros, m.zeros, m.ones, m.row_lower, m.row_upper,
                      m.start, m.index, m.ones, m.integral) == kHighsStatusError ||
        Highs_run(highs) == kHighsStatusError)
        HANDFUL_TRY(handful_fail(err, HANDFUL_ERR_DATA,
                                 "HiGHS failed on the integer program: use --method kcenter"));

    *cover = (handful_cover){Highs_getModelStatus(highs) == kHighsModelStatusOptimal, cover->sites};
    if (cover->found)
        Highs_getSolution(highs, m.solution, NULL, NULL, NULL);
    for (size_t i = 0; i < m.used_sites && cover->count < program->budget; i++)
        if (m.solution[i] > 0.5)
            cover->sites[cover->count++] = m.site_of[i];
done:
    Highs_destroy(highs);
    handful_arena_release(&arena);
    return status;
}
#endif
