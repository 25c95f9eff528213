/* gcc -O2 -fopenacc -foffload=nvptx-none -foffload-options='-latomic -Wa,--no-verify' openacc.c
   softwarp run -- ./a.out */
#include <stdio.h>

int main(void) {
    enum { N = 1000 };
    float x[N];
    double sum = 0;
    for (int i = 0; i < N; i++)
        x[i] = i;
#pragma acc parallel loop copyin(x) reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += 2 * x[i] + 1;
    printf("sum: %.0f\n", sum);
}
