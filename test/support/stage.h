/* What the timeline's tests share: the one script that a test writes, and what its play gave. Each
 * test begins a script, and is listed with STAGED(). */
#ifndef TEST_SUPPORT_STAGE_H
#define TEST_SUPPORT_STAGE_H

#include "test/support/script.h"
#include "test/support/transcript.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define STAGED(name) cmocka_unit_test_teardown(name, clean_up)
#define TEST(name) static void name(void **unused __attribute__((unused)))
#define STATUS(source, tag, bytes) (&(struct completion){0, 0, source, tag, bytes})
#define DONE STATUS(0, 0, 0)

static struct script *script;
static struct transcript seen;

static inline void begin(int32_t ranks)
{
    script = script_open(ranks, 0, false);
}

static inline struct trace *play(void)
{
    seen = transcript_take(script_trace(script), NULL);
    return script->trace;
}

static inline void view(struct view chosen)
{
    transcript_free(&seen);
    seen = transcript_take(script->trace, &chosen);
}

static inline int clean_up(void **unused)
{
    (void)unused;
    transcript_free(&seen);
    script_close(script);
    return 0;
}

static inline size_t count_named(const char *name)
{
    size_t count = 0;
    ARRAY_EACH (each, seen.states)
        count += strcmp(each->state.name, name) == 0;
    return count;
}

static inline const struct seen_state *named(const char *name, int32_t rank, size_t skipped)
{
    ARRAY_EACH (each, seen.states) {
        if (each->rank == rank && strcmp(each->state.name, name) == 0 && skipped-- == 0)
            return each;
    }
    print_error("rank %d has too few states %s\n", rank, name);
    abort();
}

static inline void assert_link(size_t index, int32_t from, int32_t to, uint64_t bytes)
{
    assert_true(index < seen.links.count);
    assert_int_equal(seen.links.items[index].from, from);
    assert_int_equal(seen.links.items[index].to, to);
    assert_int_equal(seen.links.items[index].bytes, bytes);
}

static inline void assert_noted(const char *words)
{
    for (size_t i = 0; i < script->trace->note_count; i++) {
        if (strstr(script->trace->notes[i], words))
            return;
    }
    fail_msg("no note says \"%s\"", words);
}

static inline void create(int32_t rank, enum function_id function, uint64_t parent, uint64_t handle,
                          struct rank_list members, struct rank_list remote)
{
    script_call(script, rank, function, (struct entry){FIELD_OBJECT, .object = parent},
                (struct outcome){FIELD_CREATED, .created = handle, .members = members,
                                 .remote_members = remote});
}

#define RANKS(...)                                                                                 \
    ((struct rank_list){sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t),                        \
                        (int32_t[]){__VA_ARGS__}})
#define NOBODY ((struct rank_list){0})

static inline void call_on(int32_t rank, enum function_id function, uint64_t object)
{
    script_call(script, rank, function, (struct entry){FIELD_OBJECT, .object = object},
                (struct outcome){0});
}

#endif
