#pragma once

#define __SOFTWARP_threadIdx(axis) __nvvm_read_ptx_sreg_tid_##axis()
#define __SOFTWARP_blockIdx(axis) __nvvm_read_ptx_sreg_ctaid_##axis()
#define __SOFTWARP_blockDim(axis) __nvvm_read_ptx_sreg_ntid_##axis()
#define __SOFTWARP_gridDim(axis) __nvvm_read_ptx_sreg_nctaid_##axis()
#define __SOFTWARP_WARP_SIZE 32
