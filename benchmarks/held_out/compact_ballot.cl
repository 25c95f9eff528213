// Each block moves its positive values to the front of its part, in order.
kernel void compact_ballot(global const float *x, global float *kept, global int *counts, int each) {
    int t = (int)get_local_id(0), first = (int)get_group_id(0) * each, total = 0;
    for (int done = 0; done < each; done += 256) {
        float value = x[first + done + t];
        int place = total + work_group_scan_exclusive_add((int)(value > 0));
        total = work_group_broadcast(place + (value > 0), 255);
        if (value > 0)
            kept[first + place] = value;
    }
    if (t == 0)
        counts[get_group_id(0)] = total;
}
