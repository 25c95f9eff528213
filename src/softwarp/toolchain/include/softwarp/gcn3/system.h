// Assertions, traps and clocks.
#pragma once

__SOFTWARP_DEVICE void __assert_fail(const char *, const char *, unsigned, const char *) { __builtin_trap(); }
__SOFTWARP_DEVICE __attribute__((noreturn)) void __trap() { __builtin_trap(); }
__SOFTWARP_DEVICE long long clock64() { return __softwarp_in_order(__builtin_readcyclecounter()); }
__SOFTWARP_DEVICE void __nanosleep(unsigned) { __builtin_amdgcn_s_sleep(1), __softwarp_in_order(0); }
