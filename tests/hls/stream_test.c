/* The corners of streams that random kernels do not reach, against the interpreter. */
#include "designs.h"

/* The first launch builds a variant for its sizes, and the second the one that takes any. Its line
 * buffers hold 4096 pixels, so the wider pictures go in pieces. The border is written with
 * conditions, so the window starts before the buffer and ends after it. */
static void windows_take_any_width(void **state)
{
    static const int64_t sizes[][2] = {{0, 0},  {40, 301}, {1, 1},    {7, 1},    {1, 70},  {3, 3},
                                       {5, 17}, {3, 4095}, {4, 4097}, {3, 4131}, {5, 9001}};
    const IrModule *module = kernel_parse(
        "kernel edges(h: i64, w: i64, in: ptr<u8>, out: ptr<u8>) {\n"
        "parallel for y in 0 .. h { parallel for x in 0 .. w {\n"
        "    let p = y * w + x\n"
        "    if y == 0 || x == 0 || y == h - 1 || x == w - 1 { out[p] = in[p] } else {\n"
        "        out[p] = in[p - w - 1] - in[p + w] + 3 * in[p + 1]\n"
        "    }\n"
        "} } }");
    Device *fpga = kernel_device("fpga");
    assert_ok(fpga);
    Variants *variants =
        variants_new(&unit_runtime, module, fpga, (VariantOptions){.rewrite = true});
    bool ok = true;
    for (int i = 0; ok && i < COUNT_OF(sizes); i++) {
        int64_t h = sizes[i][0], w = sizes[i][1];
        KernelArg args[] = {arg_integer(h), arg_integer(w), arg_random(IR_U8, h * w),
                            arg_random(IR_U8, h * w)};
        ok = kernel_launch_agrees(fpga, variants, module, args, 0) ||
             error_note(&err, "at %d by %d", (int)h, (int)w);
    }
    variants_free(variants);
    assert_ok(ok);
}

/* One memory is streamed into, cached, scattered into and streamed from, turn after turn. */
static void streams_and_caches_see_each_other(void **state)
{
    enum { N = 203 };
    const IrModule *module =
        kernel_parse("kernel turns(n: i64, a: ptr<u32>, b: ptr<u32>) {\n"
                     "for turn in 0 .. 9 {\n"
                     "    for i in 0 .. n { a[i] = b[i] * 3 + u32(turn) }\n"
                     "    for i in 0 .. 9 { a[a[i] & 127] = a[n - 1 - i] + 1 }\n"
                     "    for i in 0 .. n { b[i] = a[i] ^ b[i] }\n"
                     "} }");
    kernel_check("fpga", module,
                 (KernelArg[]){arg_integer(N), arg_random(IR_U32, N), arg_random(IR_U32, N)}, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(windows_take_any_width),
                                       UNIT(streams_and_caches_see_each_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
