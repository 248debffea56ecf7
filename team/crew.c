#include "team/crew.h"

#include "team/orders.h"
#include "team/shared_file.h"
#include "timeline/outline.h"

enum {
    /* Of cues ordered ahead from a helper, so that it can write and keep nobody waiting. */
    LEAD_BYTES = 2 << 20,
    /* MPI slows down with thousands of messages under way. */
    MAX_STRETCHES_EACH = 64,
    MAX_CHUNKS_EACH = 3,
};

/* A stretch that has come ahead of its turn. */
struct arrival {
    char_array cues;
    uint64_t stored_bytes;
    struct arrival *next;
};

struct arrivals {
    struct arrival *first, *last;
};

/* What the first process knows of a helper. */
struct aide {
    ARRAY(int32_t) wanted; /* the ranks of stretches; the first `ordered` were asked for */
    size_t ordered;
    size_t stretches_owed, chunks_owed;
    ARRAY(uint32_t) sites; /* our ids by its own */
};

struct crew {
    const struct team *team;
    struct outline_source outlines;
    struct aide *aides; /* by process */
    struct outbox orders, chunks;
    char_array order, answer;

    /* During a pass. */
    struct trace *trace;
    struct arrivals *arrivals; /* by rank */
    struct arrival *spare;

    struct shared_file file;
    uint64_t file_size;
    int last_writer;
};

/* Processes that read different recordings would make nonsense of each other's messages. */
static bool is_the_same_for_all(const struct team *team, const struct recording *recording,
                                struct failure *failure)
{
    uint64_t mine[] = {(uint64_t)recording->rank_count, recording->stored_bytes,
                       recording->call_count};
    uint64_t first[] = {mine[0], mine[1], mine[2]};
    team->broadcast(0, first, sizeof first);
    bool same = memcmp(mine, first, sizeof mine) == 0 ||
                fail(failure,
                     "%s is not the same for process %d as for process 0; --mpi needs it "
                     "on a file system that all share",
                     recording->path, team->rank);
    return team->agree(same, failure);
}

struct recording *crew_open_recording(const struct team *team, const char *path,
                                      struct failure *failure)
{
    struct recording *recording = recording_open(path, failure);
    bool at_rest =
        recording &&
        (!recording->running || fail(failure, "%s is still being recorded; leave --mpi out", path));
    if (team->agree(at_rest, failure) && is_the_same_for_all(team, recording, failure))
        return recording;
    recording_close(recording);
    return NULL;
}

/* Its contents are in crew.order. */
static void give_order(struct crew *crew, int helper, struct label label)
{
    outbox_post(&crew->orders, helper, label, &crew->order);
}

static void order_all(struct crew *crew, enum subject subject, const char *text)
{
    for (int helper = 1; helper < crew->team->size; helper++) {
        parcel_put_text(&crew->order, text);
        give_order(crew, helper, (struct label){.subject = subject});
    }
}

static void order_wanted(struct crew *crew, int helper)
{
    struct aide *aide = &crew->aides[helper];
    for (; aide->ordered < aide->wanted.count && aide->stretches_owed < MAX_STRETCHES_EACH;
         aide->stretches_owed++)
        give_order(crew, helper,
                   (struct label){STRETCH, .rank = aide->wanted.items[aide->ordered++]});
    if (aide->ordered && 2 * aide->ordered >= aide->wanted.count) {
        aide->wanted.count -= aide->ordered;
        memmove(aide->wanted.items, aide->wanted.items + aide->ordered,
                aide->wanted.count * sizeof *aide->wanted.items);
        aide->ordered = 0;
    }
}

static void want_stretch(struct crew *crew, int32_t rank)
{
    int helper = helper_of(crew->team, rank);
    ARRAY_PUSH(crew->aides[helper].wanted, rank);
    order_wanted(crew, helper);
}

static void swap(char_array *one, char_array *other)
{
    char_array kept = *one;
    *one = *other;
    *other = kept;
}

static void keep_stretch(struct crew *crew, struct label label)
{
    struct arrival *arrival = crew->spare ? crew->spare : NEW(struct arrival);
    crew->spare = arrival->next;
    swap(&arrival->cues, &crew->answer);
    arrival->stored_bytes = label.number;
    arrival->next = NULL;
    struct arrivals *arrivals = &crew->arrivals[label.rank];
    *(arrivals->first ? &arrivals->last->next : &arrivals->first) = arrival;
    arrivals->last = arrival;
}

/* False if there is none, or it is the one to END_PASS, which is left in crew.answer. */
static bool take_answer(struct crew *crew, int helper, bool waits)
{
    struct aide *aide = &crew->aides[helper];
    struct label label;
    if (!inbox_take(crew->team, helper, waits, &label, &crew->answer))
        return false;
    if (label.subject == STRETCH) {
        aide->stretches_owed--;
        keep_stretch(crew, label);
        order_wanted(crew, helper);
    } else if (label.subject == NEW_SITES) {
        for (const char *at = crew->answer.items; at < crew->answer.items + crew->answer.count;)
            ARRAY_PUSH(aide->sites, recording_adopt_site(crew->trace->recording, &at));
    } else if (label.subject == WRITE_CHUNK) {
        aide->chunks_owed--;
    }
    return label.subject != END_PASS;
}

static void begin_pass(void *context, struct play *play)
{
    struct crew *crew = context;
    const struct team *team = crew->team;
    struct trace *trace = crew->trace = play->trace;
    crew->arrivals = memory_zeroed((size_t)trace->rank_count, sizeof *crew->arrivals);
    for (int helper = 1; helper < team->size; helper++) {
        parcel_put_number(&crew->order, trace->settings.start);
        parcel_put_number(&crew->order, trace->has_pauses);
        EACH_RANK_OF (rank, helper, team, trace)
            findings_pack(play->findings, trace, rank, true, &crew->order);
        give_order(crew, helper, (struct label){BEGIN_PASS, .number = play->pass});
    }
    size_t ranks_each = (size_t)(trace->rank_count - 1) / (size_t)(team->size - 1) + 1;
    for (size_t bytes = 0; bytes < LEAD_BYTES;
         bytes += ranks_each * stretch_bytes(trace->rank_count)) {
        for (int32_t rank = 0; rank < trace->rank_count; rank++)
            want_stretch(crew, rank);
    }
}

/* The caller is done with it. */
static struct arrival *take_arrival(struct crew *crew, int32_t rank)
{
    struct arrival *arrival = crew->arrivals[rank].first;
    crew->arrivals[rank].first = arrival->next;
    arrival->next = crew->spare;
    return crew->spare = arrival;
}

static void fetch(void *context, int32_t rank, struct stretch *stretch)
{
    struct crew *crew = context;
    int helper = helper_of(crew->team, rank);
    want_stretch(crew, rank);
    while (take_answer(crew, helper, !crew->arrivals[rank].first))
        continue;
    struct arrival *arrival = take_arrival(crew, rank);
    swap(&stretch->cues, &arrival->cues);
    stretch->stored_bytes = arrival->stored_bytes;
    stretch->sites = (const uint32_t *const *)&crew->aides[helper].sites.items;
}

static void learn_from(struct crew *crew, int helper, struct play *play)
{
    struct trace *trace = play->trace;
    const char *at = crew->answer.items;
    const struct pass_result *result = parcel_take(&at, sizeof *result);
    play->findings->grew |= result->grew;
    play->tally.misled |= result->misled;
    play->tally.resolved |= result->resolved;
    trace->has_pauses |= result->has_pauses;
    EACH_RANK_OF (rank, helper, crew->team, trace) {
        trace->recording->ranks[rank].damaged |= parcel_take_number(&at) != 0;
        findings_merge(play->findings, trace, rank, &at);
    }
    while (at < crew->answer.items + crew->answer.count)
        recording_note(trace->recording, "%s", parcel_take_text(&at));
}

static void end_pass(void *context, struct play *play)
{
    struct crew *crew = context;
    for (int helper = 1; helper < crew->team->size; helper++)
        crew->aides[helper].wanted.count = crew->aides[helper].ordered = 0;
    order_all(crew, END_PASS, "");
    for (int helper = 1; helper < crew->team->size; helper++) {
        while (take_answer(crew, helper, true))
            continue;
        learn_from(crew, helper, play);
    }
    for (int32_t rank = 0; rank < play->trace->rank_count; rank++) {
        while (crew->arrivals[rank].first)
            take_arrival(crew, rank);
    }
    for (struct arrival *arrival; (arrival = crew->spare); free(arrival)) {
        crew->spare = arrival->next;
        ARRAY_FREE(arrival->cues);
    }
    free(crew->arrivals);
}

struct crew *crew_open(const struct team *team)
{
    struct crew *crew = NEW(struct crew);
    crew->orders.team = crew->chunks.team = crew->team = team;
    crew->outlines = (struct outline_source){crew, begin_pass, fetch, end_pass};
    crew->aides = memory_zeroed((size_t)team->size, sizeof *crew->aides);
    for (int helper = 1; helper < team->size; helper++)
        ARRAY_PUSH(crew->aides[helper].sites, 0);
    return crew;
}

void crew_close(struct crew *crew)
{
    order_all(crew, DISMISS, "");
    outbox_close(&crew->orders);
    outbox_close(&crew->chunks);
    for (int helper = 1; helper < crew->team->size; helper++) {
        ARRAY_FREE(crew->aides[helper].wanted);
        ARRAY_FREE(crew->aides[helper].sites);
    }
    ARRAY_FREE(crew->order);
    ARRAY_FREE(crew->answer);
    free(crew->aides);
    free(crew);
}

const struct outline_source *crew_outlines(struct crew *crew)
{
    return crew->team->size > 1 ? &crew->outlines : NULL;
}

bool crew_open_file(struct crew *crew, const char *path, struct failure *failure)
{
    order_all(crew, OPEN_FILE, path);
    crew->file_size = 0;
    bool opened = shared_file_open(&crew->file, crew->team, path);
    return opened || fail(failure, "%s", crew->file.failure.text);
}

/* One that is nearly through with its orders, or 0. */
static int idle_helper(struct crew *crew)
{
    for (int tried = 1; tried < crew->team->size; tried++) {
        int helper = crew->last_writer = crew->last_writer % (crew->team->size - 1) + 1;
        const struct aide *aide = &crew->aides[helper];
        while (take_answer(crew, helper, false))
            continue;
        size_t owed = aide->stretches_owed + aide->wanted.count - aide->ordered;
        if (aide->chunks_owed < MAX_CHUNKS_EACH &&
            (!owed || owed * stretch_bytes(crew->trace->rank_count) <= LEAD_BYTES / 2))
            return helper;
    }
    return 0;
}

void crew_append(void *context, char_array *text)
{
    struct crew *crew = context;
    uint64_t offset = crew->file_size;
    crew->file_size += text->count;
    int helper = idle_helper(crew);
    if (helper) {
        crew->aides[helper].chunks_owed++;
        outbox_post(&crew->chunks, helper, (struct label){WRITE_CHUNK, .number = offset}, text);
    } else {
        shared_file_write(&crew->file, offset, text);
    }
}

bool crew_close_file(struct crew *crew, struct failure *failure)
{
    for (int helper = 1; helper < crew->team->size; helper++) {
        while (crew->aides[helper].chunks_owed)
            take_answer(crew, helper, true);
    }
    order_all(crew, CLOSE_FILE, "");
    return shared_file_close(&crew->file) || fail(failure, "%s", crew->file.failure.text);
}
