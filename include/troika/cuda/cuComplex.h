/* Complex numbers as pairs. */
#pragma once
#pragma GCC system_header

#include "vector_types.h"

#include <math.h>

#define TROIKA_COMPLEX_CALL static __inline__ __host__ __device__
#define TROIKA_COMPLEX(C, T, f) \
    typedef T##2 C; \
    TROIKA_COMPLEX_CALL C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); } \
    TROIKA_COMPLEX_CALL T cuCreal##f(C a) { return a.x; } \
    TROIKA_COMPLEX_CALL T cuCimag##f(C a) { return a.y; } \
    TROIKA_COMPLEX_CALL T cuCabs##f(C a) { return hypot##f(a.x, a.y); } \
    TROIKA_COMPLEX_CALL C cuConj##f(C a) { return make_##C(a.x, -a.y); } \
    TROIKA_COMPLEX_CALL C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); } \
    TROIKA_COMPLEX_CALL C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); } \
    TROIKA_COMPLEX_CALL C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    TROIKA_COMPLEX_CALL C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); } \
    TROIKA_COMPLEX_CALL C cuCdiv##f(C a, C b) \
    { \
        T scale = fabs##f(b.x) + fabs##f(b.y); /* keeps the squares in range */ \
        C unit = make_##C(b.x / scale, b.y / scale); \
        C top = cuCmul##f(make_##C(a.x / scale, a.y / scale), cuConj##f(unit)); \
        T bottom = unit.x * unit.x + unit.y * unit.y; \
        return make_##C(top.x / bottom, top.y / bottom); \
    }
TROIKA_COMPLEX(cuFloatComplex, float, f)
TROIKA_COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
TROIKA_COMPLEX_CALL cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
TROIKA_COMPLEX_CALL cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
TROIKA_COMPLEX_CALL cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2((float)a.x, (float)a.y); }
