#include "timeline/clocks.h"

#include "base/memory.h"
#include "timeline/clocks_collectives.h"
#include "timeline/clocks_graph.h"

#include <math.h>

/* MPI_Init is a barrier in practice but not by the standard, so it only overrules gross errors. */
#define INIT_TOLERANCE 1e8

/* All-to-all traffic would make a link of every pair of hosts. */
enum {
    FREE_LINKS = 16384,
    LINKS_PER_HOST = 12, /* beyond those */
    CHANCE_LINKS_PER_HOST = 4,
};

/* A host's local time counts from `origin`, so that doubles hold it exactly. */
struct clock {
    int64_t wall_offset;
    bool has_origin, has_init;
    int64_t origin;
    double init_start, init_end;
    uint32_t link_count;
    int64_t anchor; /* the corrected time at `origin` */
    double drift;   /* corrected time runs 1 + drift times as fast */
};

struct clocks {
    uint32_t host_count;
    struct clock *hosts;
    struct map links; /* by the lower host and the higher */
    struct collectives collectives;
    int64_t uncertainty;
};

/* Times come from files, so nothing may overflow. */
static int64_t sum(int64_t a, int64_t b)
{
    int64_t result;
    return !__builtin_add_overflow(a, b, &result) ? result : a < 0 ? INT64_MIN : INT64_MAX;
}

static int64_t difference(int64_t a, int64_t b)
{
    int64_t result;
    return !__builtin_sub_overflow(a, b, &result) ? result : a < 0 ? INT64_MIN : INT64_MAX;
}

static int64_t whole(double value)
{
    return (int64_t)(value > 9e18 ? 9e18 : value > -9e18 ? value : -9e18);
}

static double clock_local(struct clock *clock, int64_t time)
{
    if (!clock->has_origin) {
        clock->has_origin = true;
        clock->origin = time;
        clock->anchor = sum(clock->anchor, time);
    }
    return (double)difference(time, clock->origin);
}

static struct clock_link *link_between(struct clocks *clocks, uint32_t first, uint32_t second,
                                       bool chance)
{
    struct clock_link *link = map_get(&clocks->links, first, second);
    if (link)
        return link;
    uint32_t *counts[] = {&clocks->hosts[first].link_count, &clocks->hosts[second].link_count};
    uint32_t share = chance ? CHANCE_LINKS_PER_HOST : LINKS_PER_HOST;
    size_t free_links = chance ? FREE_LINKS / 4 : FREE_LINKS;
    if (first != 0 && clocks->links.count >= free_links && *counts[0] >= share &&
        *counts[1] >= share)
        return NULL;
    ++*counts[0];
    ++*counts[1];
    return map_ensure(&clocks->links, first, second, sizeof *link);
}

static void see_transfer(void *context, uint32_t sender_host, int64_t send_time,
                         struct clock_span receive, uint64_t bytes, bool chance)
{
    struct clocks *clocks = context;
    if (sender_host == receive.host)
        return;
    bool outward = sender_host < receive.host;
    struct clock_link *link = outward ? link_between(clocks, sender_host, receive.host, chance)
                                      : link_between(clocks, receive.host, sender_host, chance);
    if (!link)
        return;
    double sent = clock_local(&clocks->hosts[sender_host], send_time);
    double received = clock_local(&clocks->hosts[receive.host], receive.end);
    int64_t waited = difference(receive.end, receive.waiting);
    link_add(link, outward,
             (struct clock_sample){outward ? sent : received, received - sent,
                                   waited > 0 ? (float)waited : 0, (float)bytes});
}

struct clocks *clocks_open(const struct recorded_host *hosts, uint32_t host_count)
{
    struct clocks *clocks = NEW(struct clocks);
    clocks->host_count = host_count;
    clocks->hosts = memory_zeroed(host_count, sizeof *clocks->hosts);
    for (uint32_t host = 0; host < host_count; host++)
        clocks->hosts[host].anchor = clocks->hosts[host].wall_offset = hosts[host].wall_offset;
    clocks->collectives = (struct collectives){.say = see_transfer, .context = clocks};
    clocks->uncertainty = host_count > 1 ? -1 : 0;
    return clocks;
}

void clocks_close(struct clocks *clocks)
{
    if (!clocks)
        return;
    collectives_flush(&clocks->collectives);
    map_free(&clocks->links, free);
    free(clocks->hosts);
    free(clocks);
}

void clocks_see_message(struct clocks *clocks, uint32_t sender_host, int64_t send_time,
                        struct clock_span receive, uint64_t bytes)
{
    see_transfer(clocks, sender_host, send_time, receive, bytes, false);
}

void clocks_see_collective(struct clocks *clocks, const struct clock_part *part)
{
    if (clocks->host_count > 1)
        collectives_add(&clocks->collectives, part);
}

void clocks_see_init(struct clocks *clocks, struct clock_span init)
{
    struct clock *clock = &clocks->hosts[init.host];
    double start = clock_local(clock, init.start);
    double end = clock_local(clock, init.end);
    clock->init_start = clock->has_init ? fmin(clock->init_start, start) : start;
    clock->init_end = clock->has_init ? fmax(clock->init_end, end) : end;
    clock->has_init = true;
}

/* The offsets of `second` from `first`, as a link has them, at which their MPI_Init calls overlap;
 * and their offset as they are anchored now. */
static struct estimate init_offset(const struct clock *first, const struct clock *second)
{
    bool known = first->has_init && second->has_init;
    return (struct estimate){.value = (double)difference(first->anchor, second->anchor),
                             .low = known ? second->init_start - first->init_end : -INFINITY,
                             .high = known ? second->init_end - first->init_start : INFINITY};
}

static bool allows(struct estimate bounds, double value, double tolerance)
{
    return value >= bounds.low - tolerance && value <= bounds.high + tolerance;
}

static void guess_from_wall_clocks(struct clocks *clocks)
{
    const struct clock *first = &clocks->hosts[0];
    for (uint32_t host = 0; host < clocks->host_count; host++) {
        struct clock *clock = &clocks->hosts[host];
        clock->anchor = sum(clock->origin, clock->wall_offset);
        struct estimate init = init_offset(first, clock);
        if (!allows(init, init.value, INIT_TOLERANCE))
            clock->anchor = sum(first->anchor, whole(first->init_end - clock->init_end));
    }
}

/* Rates multiply along a path, so the graph holds their logarithms. */
static void fit_drifts(struct clocks *clocks)
{
    struct graph graph = graph_make(clocks->host_count);
    MAP_EACH (slot, &clocks->links) {
        struct estimate drift = link_drift(slot->value);
        drift.value = log1p(drift.value);
        ARRAY_PUSH(graph.edges,
                   (struct graph_edge){(uint32_t)slot->key[0], (uint32_t)slot->key[1], drift});
    }
    graph_solve(&graph);
    for (uint32_t host = 0; host < clocks->host_count; host++)
        clocks->hosts[host].drift = fmax(-0.01, fmin(0.01, expm1(-graph.values[host])));
    graph_free(&graph);
}

/* In corrected time, from the second host's anchor to the first's. */
static struct estimate offset_between(const struct clock *first, const struct clock *second,
                                      const struct clock_link *link)
{
    double rate = 1 + second->drift;
    struct estimate offset = link_offset(link, (first->drift - second->drift) / rate);
    offset.value *= rate;
    offset.low *= rate;
    offset.high *= rate;
    /* One-way messages that lay unread for long would put a host before its own start. */
    struct estimate init = init_offset(first, second);
    double reach = fabs(first->init_end * first->drift) + fabs(second->init_end * second->drift);
    if (isinf(offset.high - offset.low) && !allows(init, offset.value, INIT_TOLERANCE + reach) &&
        allows(offset, init.value, 0)) {
        offset.value = init.value;
        offset.error = INIT_TOLERANCE;
    }
    return offset;
}

static int64_t measure_uncertainty(const struct clocks *clocks, const struct graph *offsets)
{
    double *leeway = memory_zeroed(clocks->host_count, sizeof *leeway);
    graph_leeway(offsets, leeway);
    double worst = 0;
    for (uint32_t host = 1; host < clocks->host_count; host++) {
        struct estimate init = init_offset(&clocks->hosts[0], &clocks->hosts[host]);
        if (isinf(leeway[host]) && allows(init, init.value, INIT_TOLERANCE))
            leeway[host] = fmax(fabs(init.high - init.value), fabs(init.value - init.low));
        worst = fmax(worst, leeway[host]);
    }
    free(leeway);
    return isinf(worst) ? -1 : whole(worst + graph_violation(offsets) + 1);
}

/* Hosts that no traffic joins to a lower one keep the first guess. */
static void fit_offsets(struct clocks *clocks)
{
    struct clock *hosts = clocks->hosts;
    struct graph graph = graph_make(clocks->host_count);
    MAP_EACH (slot, &clocks->links)
        ARRAY_PUSH(graph.edges,
                   (struct graph_edge){
                       (uint32_t)slot->key[0], (uint32_t)slot->key[1],
                       offset_between(&hosts[slot->key[0]], &hosts[slot->key[1]], slot->value)});
    graph_solve(&graph);
    for (uint32_t host = 0; host < clocks->host_count; host++)
        hosts[host].anchor = difference(hosts[graph.roots[host]].anchor, whole(graph.values[host]));
    clocks->uncertainty = measure_uncertainty(clocks, &graph);
    graph_free(&graph);
}

void clocks_fit(struct clocks *clocks)
{
    if (clocks->host_count < 2)
        return;
    collectives_flush(&clocks->collectives);
    guess_from_wall_clocks(clocks);
    fit_drifts(clocks);
    fit_offsets(clocks);
}

int64_t clocks_correct(const struct clocks *clocks, uint32_t host, int64_t time)
{
    const struct clock *clock = &clocks->hosts[host];
    int64_t local = difference(time, clock->origin);
    return sum(clock->anchor, sum(local, (int64_t)(clock->drift * (double)local)));
}

int64_t clocks_uncertainty(const struct clocks *clocks)
{
    return clocks->uncertainty;
}
