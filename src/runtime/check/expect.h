/* Reruns of the reference, which expect.c provides for judge.c. */
#ifndef TROIKA_RUNTIME_CHECK_EXPECT_H
#define TROIKA_RUNTIME_CHECK_EXPECT_H

#include "runtime/check/check.h"

/* The reference's results from another input or with another rounding mode; NULL if it fails. */
Image expect_variation(Check *c, Image input, int rounding);

#endif
