kernel void blend(global int *data, int2 weights, local int *tile)
{
    int item = get_local_id(0);
    tile[item] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = weights.x * tile[item] + weights.y * tile[item ^ 1];
}
