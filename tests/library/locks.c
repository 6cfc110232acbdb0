/* OpenMP's locks inside a region. */
#include "../openmp/expect.h"

#include <omp.h>

static void simple(void)
{
    int count = 0, was_free = 0, was_held = 0;
#pragma omp target map(tofrom : count, was_free, was_held)
    {
        omp_lock_t lock;
        omp_init_lock(&lock);
#pragma omp parallel for
        for (int i = 0; i < 100; i++) {
            omp_set_lock(&lock);
            count++;
            omp_unset_lock(&lock);
        }
        was_free = omp_test_lock(&lock);
        was_held = !omp_test_lock(&lock);
        omp_unset_lock(&lock);
        omp_destroy_lock(&lock);
    }
    EXPECT(count, 100);
    EXPECT(was_free && was_held, 1);
}

static void nested(void)
{
    int depths = 0, strangers = 0;
#pragma omp target map(tofrom : depths, strangers)
    {
        omp_nest_lock_t lock;
        omp_init_nest_lock(&lock);
#pragma omp parallel for
        for (int i = 0; i < 100; i++) {
            omp_set_nest_lock(&lock);
            depths += omp_test_nest_lock(&lock);
            omp_unset_nest_lock(&lock);
            omp_unset_nest_lock(&lock);
        }
#pragma omp parallel num_threads(2)
        {
            if (omp_get_thread_num() == 0) omp_set_nest_lock(&lock);
#pragma omp barrier
            if (omp_get_thread_num() == 1) strangers = omp_test_nest_lock(&lock);
#pragma omp barrier
            if (omp_get_thread_num() == 0) omp_unset_nest_lock(&lock);
        }
        omp_destroy_nest_lock(&lock);
    }
    EXPECT(depths, 200);
    EXPECT(strangers, 0);
}

int main(void)
{
    simple();
    nested();
    return failures;
}
