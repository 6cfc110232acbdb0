/* What symbols.c and symbols_other.c share. */
#pragma omp declare target
int displaced(int i), by_pragma(int i), only_weak(int i), both_weak(int i), calls_displaced(int i);
int other_name(int i), of_static(int i), weak_other_name(int i), thread_seen(void);
int labelled(int i) __asm__("called_otherwise");
int from_archive(int i);
__attribute__((weak)) int optional(int i), absent(int i);
extern int limits[], second_name, archived;
extern const int scale;

/* Names that only the compilers' builtins have, and names of the C library that ISO C leaves free.
 */
int parity(int site), clz(int x), popcount(int x), finite(int x), ffs(int x), y1(int x);
void trap(int *x), prefetch(int *x), sincos(int a, int b);
double expect(double value, double weight), exp10(double x), j0(double x), rsqrt(double x);
long powi(long base, int exponent);
#pragma omp end declare target
