/* One region outside a timer, and one inside. */
void Tau_start(const char *name);
void Tau_stop(const char *name);

int main(void) {
    float values[4] = {0};
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) values[i]++;
    Tau_start("inner");
#pragma acc parallel loop /* inside */
    for (int i = 0; i < 4; i++) values[i]++;
    Tau_stop("inner");
}
