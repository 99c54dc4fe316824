/* A library whose frame has the size FRAME_SIZE. */
#ifndef FRAME_SIZE
#define FRAME_SIZE 32
#endif

void call_back(void (*function)(void)) {
    volatile char locals[FRAME_SIZE];
    locals[0] = 0;
    function();
    locals[1] = locals[0];
}
