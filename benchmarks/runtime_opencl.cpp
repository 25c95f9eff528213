// runtime_opencl COUNT times the launches of runtime.cu on each OpenCL platform's CPU device.
#define CL_TARGET_OPENCL_VERSION 200
#include "timing.h"

#include <CL/cl.h>

int main(int, char **words) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < std::min(count, 16u); i++) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr))
            continue;
        char name[256];
        OK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, nullptr));
        puts(name);
        const char *source = "kernel void nothing() {}";
        cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
        cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        OK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
        cl_kernel kernel = clCreateKernel(program, "nothing", nullptr);
        size_t one = 1;
        auto launch = [&] { OK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr)); };
        auto finish = [&] { OK(clFinish(queue)); };
        report("an empty launch and a wait", atoi(words[1]), [&] { launch(), finish(); }, finish);
        report("a queued empty launch", atoi(words[1]), launch, finish);
    }
}
