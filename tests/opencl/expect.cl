/* For the files that language.c runs. `zero` hides values from the optimiser. */
#define TEST(name) kernel void name(global int *out)
#define EXPECT(truth) if (!(truth)) atomic_max(out, __LINE__)
#define SAME(a, b) EXPECT(all((a) == (b)))
#define NEAR(a, b) EXPECT(fabs((a) - (b)) < 1e-5f)
#define zero out[1]
