/* Signs come back from the debug types, and what is wider than 64 bits is split. */
struct Flags {
    unsigned kind : 3;
    int offset : 9;
};

#pragma omp declare target
unsigned char average(unsigned char a, unsigned char b)
{
    return (unsigned char)((a + b) >> 1);
}

unsigned long high_product(unsigned long a, unsigned long b)
{
    return (unsigned long)((unsigned __int128)a * b >> 64);
}

int offset_of(const struct Flags *flags)
{
    return flags->kind ? flags->offset : 0;
}
#pragma omp end declare target
