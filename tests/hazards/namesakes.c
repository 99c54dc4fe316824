/* With -DLIBRARY, functions that share their names with libc's. Else a program that calls them. */
#include <stdio.h>

double select(int k, double x);
long splice(long a, long b, long c, long d, long e, long f, long g);

#ifdef LIBRARY
int usleep(unsigned microseconds);

double select(int k, double x) {
    usleep(2000);
    return k * x;
}

long splice(long a, long b, long c, long d, long e, long f, long g) {
    return a + b + c + d + e + f + g;
}
#else
int main(void) {
    for (int i = 1; i < 20; i++) printf("%g %ld\n", select(i, 1.5), splice(1, 2, 3, 4, 5, 6, i));
}
#endif
