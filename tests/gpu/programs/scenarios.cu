// What CUDA programs do, one scenario to a run: scenarios NAME [SECONDS]
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define CHECK(call)                                                                                \
    if (int error = (call)) fprintf(stderr, "%s: error %d\n", #call, error), exit(1)
#define CALLER extern "C" __attribute__((noinline, optimize("no-optimize-sibling-calls"))) void

enum { ELEMENTS = 1 << 26, THREADS = 256, BLOCKS = 1056, COPIED_BYTES = 1 << 20 };
static float *a, *b, *c;

__global__ void add(const float *a, const float *b, float *c) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    c[i] = a[i] + b[i]; // waits for memory
}

__device__ __noinline__ float iterate(float x, int steps) {
    for (int i = 0; i < steps; i++) x = x * 0.9999f + 0.5f; // computes
    return x;
}

template <int Steps> __global__ void chain(float *c) {
    c[blockIdx.x * blockDim.x + threadIdx.x] = iterate(c[threadIdx.x], Steps + (c == nullptr));
}

static void allocate() {
    for (float **array : {&a, &b, &c}) {
        CHECK(cudaMalloc(array, ELEMENTS * sizeof(float)));
        CHECK(cudaMemset(*array, 0, ELEMENTS * sizeof(float)));
    }
}

CALLER add_often() {
    for (int i = 0; i < 30; i++) add<<<ELEMENTS / THREADS, THREADS>>>(a, b, c);
}

CALLER add_seldom() {
    for (int i = 0; i < 10; i++) add<<<ELEMENTS / THREADS, THREADS>>>(a, b, c);
}

CALLER copy_both_ways() {
    std::vector<char> host(COPIED_BYTES);
    CHECK(cudaMemcpy(a, host.data(), COPIED_BYTES, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(host.data(), c, COPIED_BYTES / 2, cudaMemcpyDeviceToHost));
}

CALLER replay_graph() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(c, 0, COPIED_BYTES, stream));
    chain<100000><<<BLOCKS, THREADS, 0, stream>>>(c);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph));
    for (int i = 0; i < 5; i++) CHECK(cudaGraphLaunch(ready, stream));
    CHECK(cudaStreamSynchronize(stream));
}

CALLER compute_on_worker() {
    chain<200000><<<BLOCKS, THREADS>>>(c);
    CHECK(cudaDeviceSynchronize());
}

// Compiled by the driver, without lines. Each takes the place of the one before.
CALLER load_run_unload(const std::string &name, int steps, float *out = c) {
    std::string ptx =
        ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry " + name +
        "(.param .u64 out) {\n.reg .f32 x;\n.reg .u32 i;\n.reg .u64 p;\n.reg .pred more;\n"
        "ld.param.u64 p, [out];\nld.global.f32 x, [p];\nmov.u32 i, 0;\n"
        "again:\nfma.rn.f32 x, x, x, x;\nadd.u32 i, i, 1;\nsetp.lt.u32 more, i, " +
        std::to_string(steps) + ";\n@more bra again;\nst.global.f32 [p], x;\nret;\n}\n";
    CUmodule module;
    CUfunction kernel;
    void *arguments[] = {&out};
    CHECK(cuModuleLoadData(&module, ptx.c_str()));
    CHECK(cuModuleGetFunction(&kernel, module, name.c_str()));
    CHECK(cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK(cuCtxSynchronize());
    CHECK(cuModuleUnload(module));
}

CALLER keep_busy(double seconds) {
    auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    while (std::chrono::steady_clock::now() < end) {
        add_seldom();
        chain<100000><<<BLOCKS, THREADS>>>(c);
        CHECK(cudaDeviceSynchronize());
    }
}

static void use_second_context() {
    CUcontext context;
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    CHECK(cuCtxCreate(&context, 0, 0));
#endif
    float *out;
    CHECK(cudaMalloc(&out, sizeof *out));
    load_run_unload("in_second_context", 1000000, out);
    CHECK(cuCtxDestroy(context));
}

int main(int argc, char **argv) {
    std::string scenario = argc > 1 ? argv[1] : "";
    allocate();
    if (scenario == "mixed") {
        add_often();
        add_seldom();
        copy_both_ways();
        replay_graph();
        std::thread(compute_on_worker).join();
        load_run_unload("generated", 200000);
    } else if (scenario == "modules") {
        for (int i = 0; i < 6; i++) load_run_unload("generated_" + std::to_string(i), 1000000 + i);
    } else if (scenario == "contexts") {
        add_seldom();
        use_second_context();
        add_seldom();
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaDeviceReset());
        allocate();
        compute_on_worker();
    } else if (scenario == "busy") {
        keep_busy(atof(argv[2]));
    } else if (scenario == "threads") {
        std::vector<std::thread> threads;
        for (int i = 0; i < 3; i++) threads.emplace_back(keep_busy, atof(argv[2]));
        for (std::thread &thread : threads) thread.join();
    } else if (scenario == "turns") {
        std::thread first(keep_busy, atof(argv[2])), second(keep_busy, atof(argv[2]));
        for (int i = 0; i < 5; i++) use_second_context();
        first.join();
        second.join();
    } else if (scenario == "fork") {
        add_seldom();
        if (fork() == 0) exit(0);
        wait(nullptr);
        compute_on_worker();
        _exit(0);
    } else if (scenario == "unfinished") {
        compute_on_worker();
        chain<200000000><<<BLOCKS, THREADS>>>(c);
        return 0;
    } else {
        return 2;
    }
    CHECK(cudaDeviceSynchronize());
}
