#include "select/ranking.h"

#include <string.h>

#include "support/check.h"

#define COUNT ((size_t)200)

TEST(the_first_few_are_those_of_a_whole_sort)
{
    handful_random random = {1};
    for (size_t wanted = 1; wanted <= COUNT; wanted++) {
        handful_ranked whole[COUNT], first[COUNT];
        for (size_t i = 0; i < COUNT; i++)
            whole[i] = (handful_ranked){(double)handful_random_below(&random, 30), i * 7 % COUNT};
        memcpy(first, whole, sizeof first);
        handful_sort_ranked(whole, COUNT);
        handful_sort_first(first, COUNT, wanted);
        assert_memory_equal(first, whole, wanted * sizeof *first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_few_are_those_of_a_whole_sort)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
