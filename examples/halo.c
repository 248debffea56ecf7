/* Heat flow on a plate, cut into strips of rows: one strip for each rank, with a halo exchange at
 * each step. The top quarter of the plate reacts, and its rows cost far more than the others.
 *
 *     halo [--balanced]
 *
 * By default every rank gets the same number of rows; with --balanced, the same amount of work.
 * docs/walkthrough.md finds the difference with Rankline. */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 512,
    COLUMNS = 256,
    STEPS = 100,
    REACTING_SUBSTEPS = 12,
};

typedef double row[COLUMNS];

/* Rows 1 to `count` are the rank's own; 0 and count + 1 are copies of its neighbours'. */
struct strip {
    int first, count;
    int above, below;
    row *now, *next;
};

static int substeps(int plate_row)
{
    return plate_row < ROWS / 4 ? REACTING_SUBSTEPS : 1;
}

static int first_row(int rank, int ranks, bool balanced)
{
    if (!balanced)
        return ROWS * rank / ranks;
    int total = 0;
    for (int y = 0; y < ROWS; y++)
        total += substeps(y);
    int y = 0;
    for (int work = 0; work < total * rank / ranks; y++)
        work += substeps(y);
    return y;
}

static void exchange_halos(struct strip *strip)
{
    MPI_Request requests[4];
    row *rows = strip->now;
    int last = strip->count;
    MPI_Irecv(rows[0], COLUMNS, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(rows[last + 1], COLUMNS, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(rows[1], COLUMNS, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(rows[last], COLUMNS, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void advance(struct strip *strip)
{
    row *now = strip->now;
    row *next = strip->next;
    for (int y = 1; y <= strip->count; y++) {
        for (int x = 1; x < COLUMNS - 1; x++)
            next[y][x] = (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1]) / 4;
        for (int left = substeps(strip->first + y - 1); left > 0; left--) {
            for (int x = 1; x < COLUMNS - 1; x++)
                next[y][x] += 1e-3 * exp(-1 / (1 + next[y][x]));
        }
    }
    strip->now = next;
    strip->next = now;
}

static double heat(const struct strip *strip)
{
    double sum = 0;
    for (int y = 1; y <= strip->count; y++) {
        for (int x = 0; x < COLUMNS; x++)
            sum += strip->now[y][x];
    }
    return sum;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool balanced = argc > 1 && strcmp(argv[1], "--balanced") == 0;

    static row buffers[2][ROWS + 2];
    struct strip strip = {
        .first = first_row(rank, ranks, balanced),
        .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
        .below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL,
        .now = buffers[0],
        .next = buffers[1],
    };
    strip.count = first_row(rank + 1, ranks, balanced) - strip.first;
    if (strip.count == 0) {
        fprintf(stderr, "halo: %d ranks are too many for %d rows\n", ranks, ROWS);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    for (int step = 0; step < STEPS; step++) {
        exchange_halos(&strip);
        advance(&strip);
    }

    double mine = heat(&strip);
    double total = 0;
    MPI_Reduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("heat after %d steps: %.3f\n", STEPS, total);
    MPI_Finalize();
    return 0;
}
