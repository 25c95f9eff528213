// A block for each row of logits. It gives the loss and its gradient.
kernel void cross_entropy(global const float *logits, global const int *labels, global float *losses, global float *gradients, int classes) {
    global const float *row = logits + get_group_id(0) * classes;
    int t = (int)get_local_id(0), threads = (int)get_local_size(0);
    float most = -INFINITY, sum = 0;
    for (int c = t; c < classes; c += threads)
        most = fmax(most, row[c]);
    most = work_group_reduce_max(most);
    for (int c = t; c < classes; c += threads)
        sum += exp(row[c] - most);
    float shift = most + log(work_group_reduce_add(sum));
    int label = labels[get_group_id(0)];
    if (t == 0)
        losses[get_group_id(0)] = shift - row[label];
    for (int c = t; c < classes; c += threads)
        gradients[get_group_id(0) * classes + c] = exp(row[c] - shift) - (c == label);
}
