/* What kernels ask the runtime to do for them. */
#include "runtime.h"

/* Row i of `values` has each lane's operand i, and row 0 receives the results. */
void serve(word *context, word service, word mask, word (*values)[MAX_LANES]) {
    (void)context;
    EACH_LANE (lane, mask) {
        switch (service) {
        case SERVICE_CLOCK:
            values[0][lane] = now();
            break;
        }
    }
}
