/* The host compiler's omp.h, with the routines that concern devices answered by libtroika. */
#ifndef TROIKA_OMP_H
#define TROIKA_OMP_H

#include_next <omp.h>

#include "omp_devices.h"

/* As in abi.h. Older versions of the host's header lack them. */
#undef omp_initial_device
#undef omp_invalid_device
#define omp_initial_device (-1)
#define omp_invalid_device (-4)

#define omp_get_num_devices troika_omp_get_num_devices
#define omp_get_initial_device troika_omp_get_initial_device
#define omp_get_device_num troika_omp_get_device_num
#define omp_is_initial_device troika_omp_is_initial_device
#define omp_get_default_device troika_omp_get_default_device
#define omp_set_default_device troika_omp_set_default_device
#define omp_pause_resource troika_omp_pause_resource
#define omp_target_alloc troika_omp_target_alloc
#define omp_target_free troika_omp_target_free
#define omp_target_is_present troika_omp_target_is_present
#define omp_target_is_accessible troika_omp_target_is_accessible
#define omp_target_memcpy troika_omp_target_memcpy
#define omp_target_memcpy_rect troika_omp_target_memcpy_rect
#define omp_target_memcpy_async troika_omp_target_memcpy_async
#define omp_target_memcpy_rect_async troika_omp_target_memcpy_rect_async
#define omp_target_memset troika_omp_target_memset
#define omp_target_memset_async troika_omp_target_memset_async
#define omp_target_associate_ptr troika_omp_target_associate_ptr
#define omp_target_disassociate_ptr troika_omp_target_disassociate_ptr
#define omp_get_mapped_ptr troika_omp_get_mapped_ptr

#endif
