/* The host's side of a program that was translated from CUDA.
 *
 * ocl_calls.h declares the calls for memory, events and textures, which behave as CUDA's of the
 * like names do. This file adds launches, and ocl.cpp does it all with OpenCL. These files are
 * yours to keep and to change.
 *
 * The program takes the first GPU, or else the first device. OCL_DEVICE=TEXT chooses the first
 * whose name, or whose platform's name, holds the text. */
#ifndef OCL_H
#define OCL_H

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OCL_CALLS_VERSION 11080
#define OCL_ALIGN(bytes) __attribute__((aligned(bytes)))
#define OCL_LINKED(name)
#include "ocl_calls.h"

#ifdef __cplusplus
#include <initializer_list>
#include <string>
#include <typeinfo>

/* ---- Programs ---- */

/* The kernels of one .cl file. All are built at the first call that needs the device. */
struct OclProgram {
    /* Kernels read pointers from memory, for which the device must share addresses with the host.
     */
    OclProgram &storesPointers();

    /* Says which kernel stands for an instance of a template. */
    OclProgram &instance(const std::string &key, const char *kernel);

    /* A variable whose copy on the device kernels take as an argument. It starts with this value.
     */
    OclProgram &symbol(const volatile void *variable, size_t size);

    struct State;
    State *state;
};

OclProgram &oclAddProgram(const char *name, const char *source);

#define OCL_TEXT(...) #__VA_ARGS__
#define OCL_DEFINE(name) "#define " #name " " OCL_TEXT(name) "\n"

template <long long> struct OclValue {
};
template <class... Arguments> std::string oclInstance(const char *name)
{
    return std::string(name) + " " + typeid(void (*)(Arguments *...)).name();
}

/* ---- Launches ---- */

struct OclGrid {
    dim3 groups, group_size;
    size_t shared_bytes;
};

inline OclGrid oclGrid(dim3 groups, dim3 group_size, size_t shared_bytes = 0, oclStream_t = 0)
{
    return {groups, group_size, shared_bytes};
}

/* For a kernel that updates memory, and never asks for its place along some of the axes "xyz".
 * Further work-items along those would race, and a GPU gives what one of them gives alone. The
 * first launch that has any prints the note. */
OclGrid oclWithoutRepeats(OclGrid grid, const char *axes, const char *note);

struct OclArgument {
    enum Kind { VALUE, POINTER, BY_ADDRESS, SYMBOL, LOCAL, ASSERTIONS } kind;
    const void *address;
    size_t size;

    OclArgument(Kind kind, const volatile void *address, size_t size)
        : kind(kind), address((const void *)address), size(size)
    {
    }
    template <class T> OclArgument(T *pointer) : OclArgument(POINTER, pointer, 0)
    {
    }
    template <class T, class = typename std::enable_if<!std::is_pointer<T>::value>::type>
    OclArgument(const T &value) : OclArgument(VALUE, &value, sizeof value)
    {
    }
};

/* For a struct that OpenCL does not take as an argument: the kernel gets a buffer with a copy. */
template <class T> OclArgument oclByAddress(const T &value)
{
    return {OclArgument::BY_ADDRESS, &value, sizeof value};
}
inline OclArgument oclSymbol(const volatile void *variable)
{
    return {OclArgument::SYMBOL, variable, 0};
}
inline OclArgument oclSharedMemory(const OclGrid &grid)
{
    return {OclArgument::LOCAL, 0, grid.shared_bytes};
}

/* The flag that a kernel's failed assert sets. NDEBUG is still its own name unless it is defined.
 */
#define OCL_ASSERTIONS OCL_ASSERTIONS_UNLESS(NDEBUG)
#define OCL_ASSERTIONS_UNLESS(macro) \
    OclArgument(                     \
        strcmp(OCL_TEXT(macro), "NDEBUG") ? OclArgument::POINTER : OclArgument::ASSERTIONS, 0, 0)

void oclEnqueue(OclProgram &program, const std::string &kernel, const OclGrid &grid,
                std::initializer_list<OclArgument> arguments);

template <class... Arguments>
void oclLaunch(OclProgram &program, const std::string &kernel, const OclGrid &grid,
               Arguments &&...arguments)
{
    oclEnqueue(program, kernel, grid, {OclArgument(arguments)...});
}

#ifdef OCL_KERNELS
static OclProgram &oclProgram(); /* at the end of each file that has kernels */

/* What CUDA gives host code beyond the C library. */
template <class A, class B>
using OclNumber = typename std::enable_if<std::is_arithmetic<decltype(A() + B())>::value,
                                          decltype(A() + B())>::type;
#define OCL_EXTREMES(A, B)                               \
    template <int = 0> OclNumber<A, B> min(A a, B b)     \
    {                                                    \
        return b != b || (OclNumber<A, B>)a < b ? a : b; \
    }                                                    \
    template <int = 0> OclNumber<A, B> max(A a, B b)     \
    {                                                    \
        return b != b || (OclNumber<A, B>)a > b ? a : b; \
    }
#define OCL_PAIRS(A, B) OCL_EXTREMES(A, A) OCL_EXTREMES(A, B) OCL_EXTREMES(B, A) OCL_EXTREMES(B, B)
OCL_PAIRS(int, unsigned)
OCL_PAIRS(long, unsigned long)
OCL_PAIRS(long long, unsigned long long)
OCL_PAIRS(float, double) template <int = 0> float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}
template <class T> auto rsqrt(T x) -> decltype(sqrt(x))
{
    return 1 / sqrt(x);
}
#endif

#endif
#endif
