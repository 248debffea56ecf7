/* Which communicator, window or file the handles of different ranks stand for. */
#include "test/support/stage.h"

static uint64_t identity(const char *creator, int32_t rank, size_t skipped)
{
    return named(creator, rank, skipped)->created.identity;
}

TEST(peers_are_world_ranks_and_outlive_a_freed_and_reused_handle)
{
    begin(3);
    for (int32_t rank = 1; rank < 3; rank++)
        create(rank, FN_Comm_split, SYNTHETIC_WORLD, 40, RANKS(2, 1), NOBODY);
    script->communicator = 40;
    script_post(script, 1, RANK_ANY, 0, 9);
    script_send(script, 2, 1, 0, 11);
    for (int32_t rank = 1; rank < 3; rank++) {
        call_on(rank, FN_Comm_free, 40);
        create(rank, FN_Comm_split, SYNTHETIC_WORLD, 40, RANKS(1, 2), NOBODY);
    }
    script_send(script, 2, 0, 0, 22);
    script_receive(script, 1, 1, 0, 22);
    script_use(script, 1, FN_Wait, 9, STATUS(0, 0, 11));
    play();
    assert_link(0, 2, 1, 22);
    assert_link(1, 2, 1, 11);
    assert_int_equal(named("MPI_Comm_split", 2, 0)->created.position, 0);
}

TEST(members_share_a_communicator_even_if_one_frees_it_before_another_has_it)
{
    begin(2);
    for (int32_t rank = 0; rank < 2; rank++) {
        for (int i = 0; i < 2; i++) {
            create(rank, FN_Comm_dup, SYNTHETIC_WORLD, 40 + (uint64_t)rank, NOBODY, NOBODY);
            call_on(rank, FN_Comm_free, 40 + (uint64_t)rank);
        }
    }
    play();
    assert_int_not_equal(identity("MPI_Comm_dup", 0, 0), identity("MPI_Comm_dup", 0, 1));
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(identity("MPI_Comm_dup", 0, i), identity("MPI_Comm_dup", 1, i));
        assert_int_equal(named("MPI_Comm_dup", 1, i)->created_serial, i + 1);
    }
}

TEST(the_two_sides_of_an_intercommunicator_agree)
{
    begin(3);
    create(0, FN_Comm_accept, SYNTHETIC_SELF, 40, RANKS(0), RANKS(2, 1));
    for (int32_t rank = 1; rank < 3; rank++) {
        create(rank, FN_Comm_create_group, SYNTHETIC_WORLD, 50, RANKS(2, 1), NOBODY);
        create(rank, FN_Comm_connect, 50, 40, RANKS(2, 1), RANKS(0));
    }
    script->communicator = 40;
    script_send(script, 0, 1, 0, 11);
    script_receive(script, 1, 0, 0, 11);
    const int32_t roots[] = {1, RANK_ROOT, RANK_NULL}, expected[] = {1, 1, RANK_NULL};
    for (int32_t rank = 0; rank < 3; rank++)
        script_call(script, rank, FN_Bcast,
                    (struct entry){FIELD_OBJECT | FIELD_ROOT, .object = 40, .root = roots[rank]},
                    (struct outcome){0});
    play();
    assert_link(0, 0, 1, 11);
    assert_int_equal(identity("MPI_Comm_accept", 0, 0), identity("MPI_Comm_connect", 2, 0));
    assert_int_equal(named("MPI_Comm_connect", 1, 0)->created.side, 1);
    for (int32_t rank = 0; rank < 3; rank++)
        assert_int_equal(named("MPI_Bcast", rank, 0)->state.root, expected[rank]);
}

TEST(a_window_and_a_file_with_one_handle_count_their_own_collectives)
{
    begin(2);
    for (int32_t rank = 0; rank < 2; rank++) {
        create(rank, FN_Win_create, SYNTHETIC_WORLD, 40, NOBODY, NOBODY);
        create(rank, FN_File_open, SYNTHETIC_WORLD, 40, NOBODY, NOBODY);
        call_on(rank, FN_Win_fence, 40);
        call_on(rank, FN_File_sync, 40);
        call_on(rank, FN_Barrier, SYNTHETIC_WORLD);
    }
    play();
    const struct seen_activity *first = seen.activities.items, *second = first + 5;
    const uint64_t sequences[] = {1, 2, 1, 1, 3};
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(first[i].activity.sequence, sequences[i]);
        assert_int_equal(second[i].activity.sequence, sequences[i]);
        assert_int_equal(first[i].on, second[i].on);
    }
    assert_int_equal(first[2].on, identity("MPI_Win_create", 0, 0));
    assert_int_equal(first[3].on, identity("MPI_File_open", 0, 0));
    assert_int_not_equal(first[2].on, first[3].on);
}

TEST(persistent_collectives_may_start_in_any_order)
{
    begin(2);
    for (int32_t rank = 0; rank < 2; rank++) {
        for (uint64_t i = 0; i < 2; i++)
            script_call(script, rank, FN_Barrier_init,
                        (struct entry){FIELD_OBJECT, .object = SYNTHETIC_WORLD},
                        script_request(8 + i, 0));
        script_use(script, rank, FN_Start, 8 + (uint64_t)rank, NULL);
        script_use(script, rank, FN_Start, 9 - (uint64_t)rank, NULL);
        for (uint64_t i = 0; i < 2; i++)
            script_use(script, rank, FN_Wait, 8 + i, DONE);
    }
    play();
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(seen.activities.items[i].activity.sequence, (i % 2 + 1) << 32 | 1);
}

TEST(a_communicator_that_lacks_its_creator_is_unknown)
{
    begin(2);
    create(0, FN_Comm_split, SYNTHETIC_WORLD, 40, RANKS(1, 1 << 30, -7), NOBODY);
    script->communicator = 40;
    script_send(script, 0, 0, 0, 8);
    assert_int_equal(play()->message_count, 0);
    assert_null(named("MPI_Send", 0, 0)->state.on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAGED(peers_are_world_ranks_and_outlive_a_freed_and_reused_handle),
        STAGED(members_share_a_communicator_even_if_one_frees_it_before_another_has_it),
        STAGED(the_two_sides_of_an_intercommunicator_agree),
        STAGED(a_window_and_a_file_with_one_handle_count_their_own_collectives),
        STAGED(persistent_collectives_may_start_in_any_order),
        STAGED(a_communicator_that_lacks_its_creator_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
