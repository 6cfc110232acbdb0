/* gcc's options and attributes that change what types and constants mean. A region must agree with
 * the host, or be refused. */
#ifdef BIG_ENDIAN_STRUCT
struct __attribute__((scalar_storage_order("big-endian"))) Packet {
    int length;
};
#endif

int main(int count, char **words)
{
    double tenth;
#pragma omp target map(from : tenth)
    tenth = 0.1 * count;
    return tenth == 0.1F ? 0 : 2;
}
