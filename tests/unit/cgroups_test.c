#include <check.h>

#include "cli/container.h"

/* Each folder imitates /sys/fs/cgroup, with half a CPU and 256 MiB, or with no limit. */
START_TEST(limits_of_both_versions_are_read)
{
    const char *cgroups = _i ? "tests/unit/cgroups/v2" : "tests/unit/cgroups/v1";
    ck_assert_uint_eq(container_cpus(cgroups), 1);
    ck_assert_uint_eq(container_memory(cgroups), 256 << 20);
}

START_TEST(no_limit_gives_the_whole_machine)
{
    ck_assert_uint_eq(container_cpus("tests/unit/cgroups/unlimited"), container_cpus("tests/unit/cgroups"));
    ck_assert_uint_ge(container_cpus("tests/unit/cgroups/unlimited"), 1);
    ck_assert_uint_gt(container_memory("tests/unit/cgroups/unlimited"), 256 << 20);
}

Suite *cgroups_suite(void)
{
    Suite *suite = suite_create("cgroups");
    TCase *tests = tcase_create("cgroups");
    tcase_add_loop_test(tests, limits_of_both_versions_are_read, 0, 2);
    tcase_add_test(tests, no_limit_gives_the_whole_machine);
    suite_add_tcase(suite, tests);
    return suite;
}
