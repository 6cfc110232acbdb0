/* OpenMP's device routines, under the names that libtroika gives them. */
#ifndef TROIKA_OMP_DEVICES_H
#define TROIKA_OMP_DEVICES_H

#include <stddef.h>

#ifndef TROIKA_OMP_H
typedef struct omp_depend_t omp_depend_t; /* the host's omp.h defines it */
#endif

#ifdef __cplusplus
extern "C" {
#endif

int troika_omp_get_num_devices(void);
int troika_omp_get_initial_device(void);
int troika_omp_get_device_num(void);
int troika_omp_is_initial_device(void);
int troika_omp_get_default_device(void);
void troika_omp_set_default_device(int device);
int troika_omp_pause_resource(int kind, int device);

void *troika_omp_target_alloc(size_t size_bytes, int device);
void troika_omp_target_free(void *address, int device);
int troika_omp_target_is_present(const void *host, int device);
int troika_omp_target_is_accessible(const void *host, size_t size_bytes, int device);
void *troika_omp_get_mapped_ptr(const void *host, int device);

int troika_omp_target_memcpy(void *to, const void *from, size_t size_bytes, size_t to_offset,
                             size_t from_offset, int to_device, int from_device);
int troika_omp_target_memcpy_rect(void *to, const void *from, size_t element_bytes, int dimensions,
                                  const size_t *volume, const size_t *to_offsets,
                                  const size_t *from_offsets, const size_t *to_extents,
                                  const size_t *from_extents, int to_device, int from_device);
void *troika_omp_target_memset(void *to, int value, size_t size_bytes, int device);

int troika_omp_target_memcpy_async(void *to, const void *from, size_t size_bytes, size_t to_offset,
                                   size_t from_offset, int to_device, int from_device,
                                   int dependence_count, omp_depend_t *dependences);
int troika_omp_target_memcpy_rect_async(void *to, const void *from, size_t element_bytes,
                                        int dimensions, const size_t *volume,
                                        const size_t *to_offsets, const size_t *from_offsets,
                                        const size_t *to_extents, const size_t *from_extents,
                                        int to_device, int from_device, int dependence_count,
                                        omp_depend_t *dependences);
void *troika_omp_target_memset_async(void *to, int value, size_t size_bytes, int device,
                                     int dependence_count, omp_depend_t *dependences);

int troika_omp_target_associate_ptr(const void *host, const void *address, size_t size_bytes,
                                    size_t offset, int device);
int troika_omp_target_disassociate_ptr(const void *host, int device);

#ifdef __cplusplus
}
#endif

#endif
