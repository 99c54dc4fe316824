#include "postproc/read/estimator.h"

#include <math.h>

/* Ticks take a correction of up to this many standard errors of their count. */
static const double TICK_TOLERANCE = 3;

static uint64_t whole(double weight) { return (int64_t)MIN(weight + 0.5, 0x1p62); }

static bool has_cpu_stack(const struct event *event) {
    return event->kind == EVENT_SAMPLE || event->kind == EVENT_TICK;
}

struct scales {
    double sample, tick;
};

static struct scales find_scales(double sample_ns, double tick_ns, uint64_t ticks,
                                 double uncovered_ns) {
    double margin = ticks ? TICK_TOLERANCE * tick_ns / sqrt((double)ticks) : 0;
    double tick_share = MAX(0, tick_ns + CLAMP(uncovered_ns, -margin, margin));
    double shares = sample_ns + tick_share;
    double common = shares > 0 ? MAX(0, sample_ns + tick_ns + uncovered_ns) / shares : 0;
    return (struct scales){common, tick_ns > 0 ? common * tick_share / tick_ns : 0};
}

struct estimate estimate_weights(struct event *events, size_t count, double uncovered_ns) {
    struct estimate estimate = {0};
    uint64_t sample_ns = 0, tick_ns = 0;
    struct event *last_clocks = NULL, *nearest = NULL;
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == EVENT_SAMPLE) {
            estimate.samples++;
            sample_ns += events[i].weight;
        } else if (events[i].kind == EVENT_TICK) {
            estimate.ticks++;
            tick_ns += events[i].weight;
        } else if (events[i].kind == EVENT_CLOCKS) {
            last_clocks = &events[i];
        }
    }
    estimate.cpu_ns = whole(MAX(0, (double)sample_ns + (double)tick_ns + uncovered_ns));
    if (!last_clocks) return estimate;
    if (!sample_ns && !tick_ns) {
        last_clocks->weight += estimate.cpu_ns;
        return estimate;
    }

    struct scales scales =
        find_scales((double)sample_ns, (double)tick_ns, estimate.ticks, uncovered_ns);
    uint64_t preempted_ns = 0; /* waits for the first sample or tick */
    for (struct event *event = events; event < events + count; event++) {
        if (has_cpu_stack(event)) {
            double scale = event->kind == EVENT_SAMPLE ? scales.sample : scales.tick;
            event->weight = whole((double)(int64_t)event->weight * scale) + preempted_ns;
            preempted_ns = 0;
            nearest = event;
        } else if (event->kind == EVENT_CLOCKS) {
            *(nearest ? &nearest->weight : &preempted_ns) += event->weight;
            event->weight = 0;
        }
    }
    return estimate;
}
