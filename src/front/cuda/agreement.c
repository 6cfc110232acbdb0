/* Compares the two passes over a file in which __CUDA_ARCH__ changes more than the bodies of device
 * functions. The host would otherwise launch a kernel that the device lacks, or pass it bytes that
 * it misreads. */
#include "front/cuda/dialect.h"

#include <string.h>

/* Members may differ in type or name, as a __half and its bits do, but not in where they lie. */
static bool lie_alike(const CType *a, const CType *b)
{
    if (a->size_bytes != b->size_bytes) return false;
    if (a->kind == CTYPE_ARRAY && b->kind == CTYPE_ARRAY) return lie_alike(a->element, b->element);
    LIST_FOR (own, a->fields) {
        bool has_namesake = false, has_match = false;
        LIST_FOR (other, b->fields) {
            if (!*own->name || strcmp(own->name, other->name) != 0) continue;
            has_namesake = true;
            has_match |= own->offset_bits == other->offset_bits &&
                         own->width_bits == other->width_bits && lie_alike(own->type, other->type);
        }
        if (has_namesake && !has_match) return false;
    }
    return true;
}

static bool refuse_layout(Place place, const char *name, Error *err)
{
    return error_at(err, place,
                    "'%s' is laid out differently for the host and for the device; see that its "
                    "type does not depend on __CUDA_ARCH__",
                    name);
}

static bool has_kernel(const CudaFile *device, const CudaKernel *wanted, Error *err)
{
    LIST_FOR (kernel, device->kernels) {
        if (strcmp(kernel->link_name, wanted->link_name) != 0 ||
            kernel->signature.params.count != wanted->signature.params.count)
            continue;
        for (int i = 0; i < kernel->signature.params.count; i++) {
            const Parameter *param = &kernel->signature.params.at[i];
            if (!lie_alike(param->type, wanted->signature.params.at[i].type))
                return refuse_layout(kernel->place, param->name, err);
        }
        return true;
    }
    return !wanted->is_used ||
           error_at(err, wanted->place,
                    "the host uses %sthe kernel '%s' that has no device code; see that "
                    "__CUDA_ARCH__ changes neither the kernel's declaration nor its launch",
                    wanted->is_instance ? "an instance of " : "a form of ", wanted->name);
}

bool cuda_passes_agree(const CudaFile *host, const CudaFile *device, Error *err)
{
    LIST_FOR (kernel, host->kernels)
        if (!has_kernel(device, kernel, err)) return false;
    LIST_FOR (own, host->variables)
        LIST_FOR (other, device->variables)
            if (!strcmp(own->link_name, other->link_name) &&
                !lie_alike(own->source.type, other->source.type))
                return refuse_layout(own->source.place, own->name, err);
    return true;
}
