/* Far more words than a channel holds pass through it, in whichever order its kernels are enqueued.
 * With an argument the last kernel wants one word too many, which is a deadlock. */
#include "../../examples/basics/opencl_host.h"
#include "../openmp/expect.h"

enum { WORDS = 200, MOST_KERNELS = 4 };

static cl_program program;
static cl_command_queue queues[MOST_KERNELS];

static void start(const char *name, int position, int n, cl_mem out_or_null)
{
    cl_kernel kernel = kernel_of(program, name);
    ARGUMENT(kernel, 0, n);
    if (out_or_null) ARGUMENT(kernel, 1, out_or_null);
    MUST(clEnqueueTask(out_or_null ? queue : queues[position], kernel, 0, NULL, NULL));
    MUST(clReleaseKernel(kernel));
}

/* The first kernel is the one that leaves the squares. */
static void expect_squares(const char *const *names, int count, const int *order, int surplus)
{
    int squares[WORDS] = {0};
    cl_mem out = buffer(sizeof squares, squares);
    for (int i = 0; i < count; i++)
        start(names[order[i]], i, WORDS + (order[i] ? 0 : surplus), order[i] ? NULL : out);
    read_back(squares, out, sizeof squares);
    for (int i = 0; i < WORDS; i++) EXPECT(squares[i], i * i);
    MUST(clReleaseMemObject(out));
}

int main(int argc, char **argv)
{
    static const char *const pipeline[] = {"collect", "deal", "square", "count"};
    start_opencl();
    program = build("#include \"flow.cl\"", "");
    for (int i = 0; i < MOST_KERNELS; i++) queues[i] = new_queue(0);

    expect_squares(pipeline, 4, (int[]){3, 2, 1, 0}, argc > 1);
    expect_squares(pipeline, 4, (int[]){0, 1, 2, 3}, 0);
    expect_squares(pipeline, 4, (int[]){1, 3, 0, 2}, 0);
    expect_squares((const char *[]){"ask", "answer"}, 2, (int[]){1, 0}, 0);

    int tries = 200000, misses;
    cl_mem out = buffer(sizeof misses, NULL);
    start("give_up", 0, tries, out);
    read_back(&misses, out, sizeof misses);
    EXPECT(misses, tries);

    int has_passed;
    start("tick", 0, 0, NULL);
    start("offer", 1, 0, NULL);
    start("sample", 2, 0, out);
    read_back(&has_passed, out, sizeof has_passed);
    EXPECT(has_passed, 1);
    return failures;
}
