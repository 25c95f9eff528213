// Assertions, traps and clocks.
#pragma once

extern "C" __device__ void __assertfail(const char *condition, const char *file, unsigned line, const char *function, size_t character_size) __attribute__((noreturn));

__SOFTWARP_DEVICE void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
    __assertfail(condition, file, line, function, 1);
}

__SOFTWARP_DEVICE __attribute__((noreturn)) void __trap() { __builtin_trap(); }
__SOFTWARP_DEVICE void __brkpt() { asm volatile("brkpt;"); }
__SOFTWARP_DEVICE long long clock64() { return __softwarp_in_order(__nvvm_read_ptx_sreg_clock64()); }
__SOFTWARP_DEVICE void __nanosleep(unsigned nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds)); }
