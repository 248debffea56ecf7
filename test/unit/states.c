/* The states between and around calls, and what a view shows of them. */
#include "test/support/stage.h"

static void barrier(int32_t rank)
{
    call_on(rank, FN_Barrier, SYNTHETIC_WORLD);
}

TEST(a_gap_is_a_state_from_the_threshold_on_and_always_counts)
{
    begin(1);
    barrier(0);
    script->now += 989;
    barrier(0);
    script->now += 990;
    barrier(0);
    play();
    assert_int_equal(count_named("computing"), 1);
    assert_int_equal(named("computing", 0, 0)->state.start, 1019);
    assert_int_equal(named("MPI_Barrier", 0, 2)->computing, 1999);
    script->trace->settings.cpu_threshold = 0;
    view(VIEW_ALL);
    assert_int_equal(count_named("computing"), 2);
    script->trace->settings.computing = false;
    view(VIEW_ALL);
    assert_int_equal(count_named("computing"), 0);
}

TEST(sleeps_and_folds_are_not_computing)
{
    begin(1);
    script_mark(script, 0, MARK_REGION_IN, 0, "solve");
    script_mark(script, 0, MARK_SLEEP_IN, 5000, NULL);
    script->now += 5000;
    script_mark(script, 0, MARK_SLEEP_OUT, 0, NULL);
    const struct folded_polls polls[] = {{FN_Test, 0, 70, 900}, {FN_Iprobe, 0, 30, 900}};
    for (uint32_t kinds = 1; kinds <= 2; kinds++) {
        script_put(script, 0,
                   (struct record){RECORD_FOLD, .fold = {script->now + 5000, kinds, polls}});
        script->now += 5000;
    }
    script_mark(script, 0, MARK_REGION_OUT, 0, NULL);
    play();
    assert_int_equal(count_named("computing"), 0);
    assert_int_equal(named("solve", 0, 0)->computing, 40);
    assert_int_equal(named("sleeping", 0, 0)->state.depth, 1);
    assert_int_equal(named("MPI_Test", 0, 0)->state.kind, STATE_FOLD);
    const struct state *mixed = &named("polling", 0, 0)->state;
    assert_int_equal(mixed->end - mixed->start, 5000);
}

TEST(marks_and_returns_out_of_place_leave_the_states_nested)
{
    begin(1);
    script_mark(script, 0, MARK_REGION_OUT, 0, NULL);
    script_leave(script, 0, FN_Barrier, (struct outcome){0});
    script_mark(script, 0, MARK_ITERATION_IN, 0, NULL);
    script_enter(script, 0, FN_Barrier, (struct entry){0});
    script_mark(script, 0, MARK_ITERATION_OUT, 0, NULL);
    script_mark(script, 0, MARK_REGION_IN, 0, "inner");
    script_leave(script, 0, FN_Barrier, (struct outcome){0});
    play();
    assert_true(named("inner", 0, 0)->state.unfinished);
    assert_true(named("iteration", 0, 0)->state.unfinished);
}

TEST(only_a_change_of_cpu_is_a_migration)
{
    begin(1);
    script_mark(script, 0, MARK_CPU, 3, NULL);
    script_mark(script, 0, MARK_CPU, 5 | (uint64_t)1 << 32, NULL);
    script_mark(script, 0, MARK_MIGRATE, 0, NULL);
    play();
    assert_int_equal(seen.migrations.count, 2);
    assert_int_equal(seen.migrations.items[0].old_cpu, 3);
    assert_int_equal(seen.migrations.items[1].old_numa_node, 1);
    assert_true(seen.migrations.items[1].requested);
}

TEST(a_link_needs_both_of_its_ends_outside_a_pause)
{
    begin(2);
    script_pcontrol(script, 0, 0);
    script_send(script, 0, 1, 0, 1);
    script_pcontrol(script, 0, 1);
    script_send(script, 0, 1, 0, 2);
    script_send(script, 0, 1, 0, 3);
    script_receive(script, 1, 0, 0, 1);
    script_pcontrol(script, 1, 0);
    script_receive(script, 1, 0, 0, 2);
    script_pcontrol(script, 1, 1);
    script_receive(script, 1, 0, 0, 3);
    play();
    assert_int_equal(seen.links.count, 3);
    view(VIEW_ALL);
    assert_int_equal(seen.sends.count, 1);
    assert_link(0, 0, 1, 3);
    assert_int_equal(count_named("MPI_Send"), 2);
    assert_int_equal(count_named("MPI_Pcontrol"), 4);
}

TEST(a_window_clips_states_and_keeps_the_messages_inside_it)
{
    begin(3);
    script_mark(script, 0, MARK_REGION_IN, 0, "all");
    barrier(2);
    for (uint64_t bytes = 1; bytes <= 3; bytes++) {
        script_send(script, 0, 1, 0, bytes); /* at 30, 70 and 110 */
        script_receive(script, 1, 0, 0, bytes);
    }
    barrier(2);
    script_mark(script, 0, MARK_REGION_OUT, 0, NULL);
    play();
    view((struct view){.from = 40, .to = 135});
    assert_int_equal(seen.sends.count, 1);
    assert_link(0, 0, 1, 2);
    assert_int_equal(count_named("MPI_Send"), 2);
    const struct state *all = &named("all", 0, 0)->state;
    assert_true(all->start == 40 && all->end == 135 && all->clipped_start && all->clipped_end);
    assert_int_equal(named("MPI_Recv", 1, 2)->state.end, 135);

    view((struct view){(bool[]){true, false, true}, 0, INT64_MAX});
    assert_int_equal(seen.sends.count + count_named("MPI_Recv"), 0);
    assert_int_equal(count_named("MPI_Send"), 3);
    for (int64_t from = 0; from < 200; from += 5) {
        for (int64_t to = from; to < 200; to += 15)
            view((struct view){NULL, from, to});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAGED(a_gap_is_a_state_from_the_threshold_on_and_always_counts),
        STAGED(sleeps_and_folds_are_not_computing),
        STAGED(marks_and_returns_out_of_place_leave_the_states_nested),
        STAGED(only_a_change_of_cpu_is_a_migration),
        STAGED(a_link_needs_both_of_its_ends_outside_a_pause),
        STAGED(a_window_clips_states_and_keeps_the_messages_inside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
