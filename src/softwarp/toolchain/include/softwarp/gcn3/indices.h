#pragma once

#define __SOFTWARP_AXIS_x 0
#define __SOFTWARP_AXIS_y 1
#define __SOFTWARP_AXIS_z 2
#define __SOFTWARP_PACKET(T, index) ((const T __attribute__((address_space(4))) *)__builtin_amdgcn_dispatch_ptr())[index]

#define __SOFTWARP_threadIdx(axis) __builtin_amdgcn_workitem_id_##axis()
#define __SOFTWARP_blockIdx(axis) __builtin_amdgcn_workgroup_id_##axis()
#define __SOFTWARP_blockDim(axis) __SOFTWARP_PACKET(unsigned short, 2 + __SOFTWARP_AXIS_##axis)
#define __SOFTWARP_gridDim(axis) (__SOFTWARP_PACKET(unsigned, 3 + __SOFTWARP_AXIS_##axis) / __SOFTWARP_blockDim(axis))
#define __SOFTWARP_WARP_SIZE 64

#define __SOFTWARP_BARRIER(barrier, scope)                                                         \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, scope), barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope))
