/* The notation of the library's source text. Text for floating-point types is repeated for each
 * type. In it REAL is the type, MOST and LEAST are its largest and smallest normal numbers, $ is
 * the suffix of its functions, and @name is its version of a function of libm. */
#ifndef TROIKA_FRONT_LOWER_LIBRARY_H
#define TROIKA_FRONT_LOWER_LIBRARY_H

#define SOURCE(...) #__VA_ARGS__ "\n"

extern const char *const library_complex_functions[]; /* ends with NULL */

#endif
