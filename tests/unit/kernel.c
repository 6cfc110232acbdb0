/* Arguments, launches and comparisons for tests of kernels. */
#include "kernel.h"

#include "ir/text.h"
#include "model.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Before and after each buffer. The interpreter needs none, and is stricter without. */
enum { GUARD_BYTES = DEV_ALIGN_BYTES, GUARD_PATTERN = 0x5c };

Runtime unit_runtime;

__attribute__((constructor)) static void open_runtime(void)
{
    runtime_open(&unit_runtime, options_default, &(Error){0});
}

const int64_t kernel_awkward_sizes[5] = {0, 1, 13, 65, 1031};

static size_t size_of(const KernelArg *buffer)
{
    return (size_t)(buffer->integer * ir_scalars[buffer->element].size_bytes);
}

KernelArg arg_integer(int64_t number)
{
    return (KernelArg){ARG_INTEGER, .integer = number, .real = (double)number};
}

KernelArg arg_real(double number)
{
    return (KernelArg){ARG_REAL, .real = number};
}

KernelArg arg_zeroes(IrScalar element, int64_t count)
{
    KernelArg buffer = {ARG_BUFFER, .integer = count, .element = element};
    buffer.data = arena_alloc(arena, size_of(&buffer));
    return buffer;
}

KernelArg arg_data(IrScalar element, int64_t count, const void *data)
{
    KernelArg buffer = arg_zeroes(element, count);
    if (count) memcpy(buffer.data, data, size_of(&buffer));
    return buffer;
}

KernelArg arg_random(IrScalar element, int64_t count)
{
    static uint64_t seed = 1;
    KernelArg buffer = arg_zeroes(element, count);
    const IrScalarInfo *info = &ir_scalars[element];
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = unit_random(&seed);
        IrValue value = info->is_float
                            ? ir_float_value(element, (long double)(bits % 65) / 8 - 4)
                            : ir_integer_value(element, bits % 201 - (info->is_signed ? 100 : 0));
        memcpy((char *)buffer.data + i * info->size_bytes, &value, (size_t)info->size_bytes);
    }
    return buffer;
}

KernelArg arg_alias(int position, int64_t offset)
{
    return (KernelArg){ARG_ALIAS, .integer = offset, .alias_of = position};
}

IrModule *kernel_parse(const char *text)
{
    /* On the same line, so that messages count lines as the test does. */
    if (strncmp(text, "troika-ir", 9) != 0) text = arena_printf(arena, "troika-ir 1; %s", text);
    IrModule *module = ir_parse(arena, "test.ir", text, &err);
    assert_ok(module);
    return module;
}

static Device *open_devices[16];

void kernel_close_devices(void)
{
    for (int i = 0; open_devices[i]; i++) {
        dev_close(open_devices[i]);
        open_devices[i] = NULL;
    }
}

Device *kernel_device(const char *name)
{
    static const char *names[COUNT_OF(open_devices)];
    int i = 0;
    for (; open_devices[i]; i++)
        if (strcmp(names[i], name) == 0) return open_devices[i];
    assert_true(i + 1 < COUNT_OF(open_devices));
    names[i] = name;
    return model_open(name, &open_devices[i], &err) ? open_devices[i] : NULL;
}

static size_t guard_bytes(const Device *device)
{
    return strcmp(device->ops->name, "interp") == 0 ? 0 : GUARD_BYTES;
}

static IrArg upload(Device *device, const KernelArg *buffer)
{
    size_t guard = guard_bytes(device), total = size_of(buffer) + 2 * guard;
    char *image = memset(arena_alloc(arena, total), GUARD_PATTERN, total);
    memcpy(image + guard, buffer->data, size_of(buffer));
    DevPtr start;
    assert_ok(device->ops->alloc(device, total, &start, &err));
    assert_ok(dev_write(&device->queue, start, image, total, &err));
    return (IrArg){ir_integer_value(IR_PTR, start + guard), start + guard, size_of(buffer)};
}

static void download(Device *device, const IrArg *from, KernelArg *buffer, const char *name)
{
    size_t guard = guard_bytes(device), total = size_of(buffer) + 2 * guard;
    char *image = arena_alloc(arena, total);
    assert_ok(dev_read(&device->queue, image, from->buffer_address - guard, total, &err));
    memcpy(buffer->data, image + guard, size_of(buffer));
    for (size_t i = 0; i < guard; i++)
        if (image[i] != GUARD_PATTERN || image[total - 1 - i] != GUARD_PATTERN)
            fail_msg("%s wrote outside '%s'", device->ops->name, name);
}

static IrArg argument(Device *device, IrScalar scalar, const KernelArg *args, const IrArg *made,
                      int i)
{
    if (args[i].kind == ARG_BUFFER) return upload(device, &args[i]);
    if (args[i].kind == ARG_ALIAS) {
        IrArg alias = made[args[i].alias_of];
        alias.value.i += args[i].integer * ir_scalars[args[args[i].alias_of].element].size_bytes;
        return alias;
    }
    if (ir_scalars[scalar].is_float) return (IrArg){ir_float_value(scalar, args[i].real)};
    return (IrArg){ir_integer_value(scalar, (uint64_t)args[i].integer)};
}

bool kernel_run_variant(Device *device, Variants *variants, const IrFunc *kernel, KernelArg *args,
                        Cost *done)
{
    IrArg *made = NEW_ARRAY(arena, IrArg, kernel->params.count);
    for (int i = 0; i < kernel->params.count; i++)
        made[i] = argument(device, kernel->params.at[i]->type.scalar, args, made, i);
    bool ok = variants_run(variants, made, done, &err) && dev_wait(&device->queue, &err);
    for (int i = 0; i < kernel->params.count; i++) {
        if (args[i].kind != ARG_BUFFER) continue;
        if (ok) download(device, &made[i], &args[i], kernel->params.at[i]->name);
        device->ops->release(device, made[i].buffer_address - guard_bytes(device));
    }
    return ok;
}

bool kernel_run(Device *device, const IrModule *module, KernelArg *args, VariantOptions options,
                Cost *done)
{
    Variants *variants = variants_new(&unit_runtime, module, device, options);
    bool ok = kernel_run_variant(device, variants, module->funcs.at[0], args, done);
    variants_free(variants);
    return ok;
}

static bool is_close(IrScalar scalar, IrValue got, IrValue expected, double tolerance)
{
    if (!ir_scalars[scalar].is_float) return got.u == expected.u;
    long double a = ir_float_of(scalar, got), b = ir_float_of(scalar, expected);
    if (a == b || (isnan(a) && isnan(b))) return true;
    return isfinite(b) && fabsl(a - b) <= tolerance * fmaxl(1, fabsl(b));
}

static const char *shown(IrScalar scalar, IrValue value)
{
    if (ir_scalars[scalar].is_float)
        return arena_printf(arena, "%.17Lg", ir_float_of(scalar, value));
    return arena_printf(arena, "%" PRId64, value.i);
}

static bool same_buffer(const char *name, const KernelArg *got, const KernelArg *expected,
                        double tolerance)
{
    IrScalar scalar = got->element;
    for (int64_t i = 0; i < got->integer; i++) {
        int64_t at = i * ir_scalars[scalar].size_bytes;
        IrValue a = ir_value_from_bytes(scalar, (const char *)got->data + at);
        IrValue b = ir_value_from_bytes(scalar, (const char *)expected->data + at);
        if (!is_close(scalar, a, b, tolerance))
            return error_set(&err,
                             "%s[%" PRId64 "] of %" PRId64 " is %s, but the interpreter has %s",
                             name, i, got->integer, shown(scalar, a), shown(scalar, b));
    }
    return true;
}

bool kernel_launch_agrees(Device *device, Variants *variants, const IrModule *reference,
                          KernelArg *args, double tolerance)
{
    const IrVars *params = &reference->funcs.at[0]->params;
    KernelArg *expected = arena_copy(arena, args, (size_t)params->count * sizeof *args);
    for (int i = 0; i < params->count; i++)
        if (args[i].kind == ARG_BUFFER)
            expected[i].data = arena_copy(arena, args[i].data, size_of(&args[i]));
    assert_ok(kernel_run(kernel_device("interp"), reference, expected, (VariantOptions){0}, NULL));
    if (!kernel_run_variant(device, variants, reference->funcs.at[0], args, NULL)) return false;
    for (int i = 0; i < params->count; i++)
        if (args[i].kind == ARG_BUFFER &&
            !same_buffer(params->at[i]->name, &args[i], &expected[i], tolerance))
            return false;
    return true;
}

bool kernel_agrees(Device *device, const IrModule *module, const IrModule *reference,
                   KernelArg *args, double tolerance)
{
    Variants *variants =
        variants_new(&unit_runtime, module, device, (VariantOptions){.rewrite = true});
    bool ok = kernel_launch_agrees(device, variants, reference, args, tolerance);
    variants_free(variants);
    return ok;
}

void kernel_check(const char *device, const IrModule *module, KernelArg *args, double tolerance)
{
    if (!kernel_device(device)) {
        print_message("%s\n", error_cause(&err));
        skip();
    }
    assert_ok(kernel_agrees(kernel_device(device), module, module, args, tolerance));
}
