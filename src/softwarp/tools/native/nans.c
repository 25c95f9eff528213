/* Reports the operation that makes a NaN or an infinity. The kernel itself tests for that. */
#include "tools.h"

EVENT(on_made_nan) {
    struct access access = access_of(context, number, warp, mask, rows);
    EACH_LANE (lane, mask) {
        word details[RECORD_COUNT] = {[RECORD_ADDRESS] = rows[0][lane]};
        for (word i = 0; i < access.probe[PROBE_SIZE]; i++)
            details[RECORD_OBJECT + i] = rows[1 + i][lane];
        report(&access, lane, CHECK_NAN, details);
    }
}
