// Fences and address spaces.
#pragma once

__SOFTWARP_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__SOFTWARP_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__SOFTWARP_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

#define __SOFTWARP_SPACE(Name, name, space, number)                                                \
    __SOFTWARP_DEVICE unsigned __is##Name(const void *place) { return __nvvm_isspacep_##space(place); } \
    __SOFTWARP_DEVICE size_t __cvta_generic_to_##name(const void *place) { return size_t((void __attribute__((address_space(number))) *)place); } \
    __SOFTWARP_DEVICE void *__cvta_##name##_to_generic(size_t offset) { return (void *)(void __attribute__((address_space(number))) *)offset; }
__SOFTWARP_SPACE(Global, global, global, 1)
__SOFTWARP_SPACE(Shared, shared, shared, 3)
__SOFTWARP_SPACE(Constant, constant, const, 4)
__SOFTWARP_SPACE(Local, local, local, 5)

extern "C" __device__ inline void *__nv_associate_access_property(const void *place, unsigned long long) { return (void *)place; }
extern "C" __device__ inline uint32_t __nvvm_get_smem_pointer(void *place) { return __cvta_generic_to_shared(place); }
