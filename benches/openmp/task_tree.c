// One thread per team starts a recursion that halves its range, waits, and adds up the halves.
#include "deep_stack.h"
#include "workload.h"
enum { TEAMS = 132, THREADS = 128, LEAVES = 256, WORK = 20000 };
static unsigned *sums, expected;
#pragma omp declare target
static unsigned churn(unsigned x) {
  for (int k = 0; k < WORK; k++) x = (x ^ x >> 7) * 2654435761u + k;
  return x;
}
// The children of node n are 2n and 2n + 1.
static void visit(unsigned *tree, int node) {
  if (node >= LEAVES) {
    tree[node] = churn(node);
    return;
  }
#pragma omp task firstprivate(tree, node)
  visit(tree, 2 * node);
#pragma omp task firstprivate(tree, node)
  visit(tree, 2 * node + 1);
#pragma omp taskwait
  tree[node] = tree[2 * node] + tree[2 * node + 1];
}
#pragma omp end declare target
static int check(void) {
  unsigned *s = sums, want = expected;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < TEAMS * 2 * LEAVES; i++) {
    if (i % (2 * LEAVES) == 1 && s[i] != want) wrong = 1;
    s[i] = 0;
  }
  return 1;
}
static void task_tree(void) {
  unsigned *s = sums;
#pragma omp target teams distribute num_teams(TEAMS) thread_limit(THREADS)
  for (int t = 0; t < TEAMS; t++)
#pragma omp parallel
#pragma omp single
    visit(s + t * 2 * LEAVES, 1);
}
int main(void) {
  for (int leaf = LEAVES; leaf < 2 * LEAVES; leaf++) expected += churn(leaf);
  sums = calloc(TEAMS * 2 * LEAVES, 4);
#pragma omp target enter data map(to : sums[0 : TEAMS * 2 * LEAVES])
  return measure("task_tree", task_tree, check);
}
