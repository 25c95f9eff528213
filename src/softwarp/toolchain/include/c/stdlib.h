#pragma once

#include <stddef.h>

void *malloc(size_t size), free(void *place);
int abs(int);
long labs(long);
long long llabs(long long);
#define abort() __builtin_trap()
