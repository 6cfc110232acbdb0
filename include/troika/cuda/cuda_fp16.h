/* IEEE's binary16. */
#pragma once
#pragma GCC system_header

#include "narrow_floats.h"

TROIKA_NARROW(__half, __half2, half, 0x3c003c00u)
typedef __half half;
typedef __half2 half2;
