// Puts what could upset a running range profiler between launches whose counts are known: the Nth
// kernel has N warps. With an argument, it ends with a kernel that faults.
#include <array>
#include <atomic>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <thread>

#define CHECK(call)                                                                                \
    if (int error = (call)) fprintf(stderr, "%s: error %d\n", #call, error), exit(1)

constexpr size_t BYTES = 8ul << 30;
static int *count;
static char *large;
static cudaStream_t stream, other;

template <int Warps> __global__ void step(int *count) { atomicAdd(count, 1); }
template <int Warps> __global__ void together(int *count) {
    cooperative_groups::this_grid().sync();
    atomicAdd(count, 1);
}
__global__ void unmeasured(int *count) { atomicAdd(count, 1); }

template <int Warps> static void launch() { step<Warps><<<Warps, 32, 0, stream>>>(count); }

static void copy_in_odd_ways() {
    CHECK(cudaMemset2D(large + 1, 1024, 1, 777, 999));
    CHECK(cudaMemcpy2D(large + 1, 1024, large + (4 << 20), 999, 777, 999, cudaMemcpyDefault));
    CHECK(cudaMemcpyAsync(large + 3, large + (4 << 20), 100001, cudaMemcpyDefault, other));
    CHECK(cudaMemset3D({large, 1024, 1024, 64}, 1, {333, 33, 3}));
}

static void use_graph() {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
    unmeasured<<<1, 32, 0, other>>>(count);
    CHECK(cudaStreamEndCapture(other, &graph));
    launch<4>();
    CHECK(cudaGraphInstantiate(&ready, graph));
    launch<5>();
    CHECK(cudaGraphLaunch(ready, other));
}

// The stream goes on only once the launch after it has returned.
static void hold_stream_from_host() {
    static std::atomic<bool> launched;
    auto wait = [](void *) {
        while (!launched) std::this_thread::yield();
    };
    CHECK(cudaLaunchHostFunc(other, wait, nullptr));
    unmeasured<<<1, 32, 0, stream>>>(count);
    launched = true;
}

int main(int argc, char **) {
    CHECK(cudaMalloc(&count, sizeof *count));
    CHECK(cudaMemset(count, 0, sizeof *count));
    CHECK(cudaMalloc(&large, BYTES));
    for (cudaStream_t *each : {&stream, &other})
        CHECK(cudaStreamCreateWithFlags(each, cudaStreamNonBlocking));
    launch<1>();
    copy_in_odd_ways();
    launch<2>();
    unmeasured<<<1, 32, 0, other>>>(count);
    launch<3>();
    use_graph();
    launch<6>();
    hold_stream_from_host();
    launch<7>();
    CHECK(cudaLaunchCooperativeKernel(together<8>, 8, 32, std::array<void *, 1>{&count}.data()));
    step<9><<<9, 32, 1 << 20, stream>>>(count);
    printf("too much shared memory: %s\n", cudaGetErrorName(cudaGetLastError()));
    std::thread(launch<10>).join();
    for (int i = 0; i < 10; i++) {
        CHECK(cudaMemsetAsync(large, i, BYTES, other));
        launch<11>();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(700));
    launch<12>();
    int total;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&total, count, sizeof total, cudaMemcpyDeviceToHost));
    printf("total %d\n", total);
    if (argc > 1) step<13><<<13, 32, 0, stream>>>(nullptr);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
