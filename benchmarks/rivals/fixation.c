/* Death-birth fixations as one would write them in plain C: the rival for `fixation`.
 *
 *   cc -O3 -march=native fixation.c -o fixation
 *   ./fixation BENEFIT COST SELECTION RUNS SEED < neighbors
 *
 * The input is the number of agents, and then each one's four neighbors. The game is donation, with mean payoffs.
 * It prints the share of the runs in which one cooperator took over, and the seconds taken.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEGREE = 4 };

static uint64_t state;
static inline uint64_t draw(void) {
    __uint128_t product = (__uint128_t)(state += 0xa0761d6478bd642full) * (state ^ 0xe7037ed1a0b428dbull);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

int main(int argc, char **argv) {
    if (argc != 6) return fprintf(stderr, "usage: %s BENEFIT COST SELECTION RUNS SEED < neighbors\n", argv[0]), 2;
    double benefit = atof(argv[1]), cost = atof(argv[2]), selection = atof(argv[3]);
    long runs = atol(argv[4]), fixed = 0;
    state = strtoull(argv[5], 0, 10);
    int n;
    if (scanf("%d", &n) != 1) return 2;
    int32_t (*next)[DEGREE] = malloc(n * sizeof *next);
    for (int i = 0; i < n; i++)
        for (int k = 0; k < DEGREE; k++)
            if (scanf("%d", &next[i][k]) != 1) return 2;

    /* helped: an agent's cooperating neighbors, which is kept up to date. */
    uint8_t *cooperates = malloc(n), *helped = malloc(n);
    double fitness[2][DEGREE + 1];
    for (int c = 0; c < 2; c++)
        for (int h = 0; h <= DEGREE; h++) fitness[c][h] = 1 + selection * (benefit * h / DEGREE - cost * c);

    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long run = 0; run < runs; run++) {
        memset(cooperates, 0, n), memset(helped, 0, n);
        int mutant = (draw() >> 32) * n >> 32, cooperators = 1;
        cooperates[mutant] = 1;
        for (int k = 0; k < DEGREE; k++) helped[next[mutant][k]]++;
        while (cooperators > 0 && cooperators < n) {
            uint64_t bits = draw();
            int i = (bits >> 32) * n >> 32;
            double of_cooperators = 0, of_all = 0;
            for (int k = 0; k < DEGREE; k++) {
                int j = next[i][k];
                double f = fitness[cooperates[j]][helped[j]];
                of_all += f, of_cooperators += cooperates[j] * f;
            }
            int change = ((uint32_t)bits * 0x1p-32 * of_all < of_cooperators) - cooperates[i];
            if (change) {
                cooperates[i] += change, cooperators += change;
                for (int k = 0; k < DEGREE; k++) helped[next[i][k]] += change;
            }
        }
        fixed += cooperators == n;
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.6f %.4f\n", (double)fixed / runs, end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}
