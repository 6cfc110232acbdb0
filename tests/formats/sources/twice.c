/* Calls the core in twice.v. */
int printf(const char *format, ...);

int main(void)
{
    unsigned short in[4] = {1, 2, 3, 4}, out[4];
#pragma omp target map(to : in) map(from : out)
#pragma omp parallel for use(hrw) module(twice)
    for (int i = 0; i < 4; i++) out[i] = in[i] * 2 + 5;
    printf("%s\n", out[0] == 7 && out[3] == 13 ? "right" : "wrong");
}
