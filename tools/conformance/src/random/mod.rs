//! Random OpenMP programs that conform and check themselves.
//!
//! A kernel is written once, and emitted both with its directives and without. Its results depend
//! on neither the number of threads nor their order, so the serial copy says what they must be.

mod statements;

use fastrand::Rng;
use statements::{Scope, Writer};
use std::fmt::Write;

const KERNELS: usize = 3;

const PRELUDE: &str = r#"#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 5, CELLS = 300, TOTAL = ROWS * CELLS + 1 };

#pragma omp begin declare target
static unsigned mix(unsigned x, unsigned y) {
  x = (x ^ x >> 15) * 2654435761u + y;
  return x ^ x >> 13;
}
#pragma omp end declare target

static int differs(int number, void (*kernel)(unsigned *), void (*model)(unsigned *)) {
  static unsigned got[TOTAL], want[TOTAL];
  for (int i = 0; i < TOTAL; i++) got[i] = want[i] = mix(i, number);
  kernel(got), model(want);
  for (int i = 0; i < TOTAL; i++)
    if (got[i] != want[i]) return printf("kernel %d differs at %d\n", number, i);
  return 0;
}
"#;

/// The C source for a seed. The program prints `ok`, or the first cell that is wrong.
pub fn program(seed: u64) -> String {
    let (mut random, mut text) = (Rng::with_seed(seed), PRELUDE.to_owned());
    let mut main = "\nint main(void) {\n".to_owned();
    for number in 0..KERNELS {
        let mut writer = Writer::new(random.fork());
        kernel(&mut writer);
        for (name, is_parallel) in [("kernel", true), ("model", false)] {
            let body = writer.text(is_parallel);
            _ = write!(
                text,
                "\nstatic void {name}{number}(unsigned *all) {{\n{body}}}\n"
            );
        }
        _ = writeln!(
            main,
            "  if (differs({number}, kernel{number}, model{number})) return 1;"
        );
    }
    text + &main + "  puts(\"ok\");\n}\n"
}

fn kernel(w: &mut Writer) {
    let (teams, threads, cells) = (w.below(4) + 1, w.thread_count(), w.below(300) + 1);
    let target = "target map(tofrom: all[0:TOTAL], total)";
    let teams = format!("teams distribute num_teams({teams}) thread_limit({threads})");
    w.line("unsigned total = 1;");
    match w.below(6) {
        0 => {
            let (schedule, clause) = (w.schedule(), w.maybe("dist_schedule(static, 37)"));
            let (size, count) = (w.size_clauses(), w.below(1500) + 1);
            let teams = teams.replace("distribute", "distribute parallel for");
            let reduction = w.maybe("reduction(+: total)");
            let target = target.replace("target", &format!("target {teams}"));
            w.directive(&format!("{target} {schedule} {clause} {size} {reduction}"));
            w.block(&format!("for (int i = 0; i < {count}; i++)"), |w| {
                w.update_cell("all[i]", "i", 2);
                w.line(if reduction.is_empty() {
                    ""
                } else {
                    "total += all[i];"
                });
            });
        }
        1 => {
            w.directive(&format!("{target} thread_limit({threads})"));
            w.block("", |w| team(w, "all", cells));
        }
        2 => {
            let (size, scope) = (w.size_clauses(), Scope::over("all", cells, 3));
            w.declare(&scope, "total");
            let [read, written] = [&scope.read, &scope.written];
            let target = target.replace("target", "target parallel");
            w.directive(&format!(
                "{target} map({read}, {written}) thread_limit({threads}) {size}"
            ));
            w.block("", |w| w.region(&scope));
            w.line(&format!("total = mix({read}, {written});"));
        }
        _ => {
            let reduction = w.maybe("reduction(^: total)");
            let target = target.replace("target", &format!("target {teams}"));
            w.directive(&format!("{target} {reduction}"));
            w.block("for (int row = 0; row < ROWS; row++)", |w| {
                w.line("unsigned *cells = all + row * CELLS;");
                team(w, "cells", cells);
                w.line(if reduction.is_empty() {
                    ""
                } else {
                    "total ^= cells[0];"
                });
            });
        }
    }
    w.line("all[TOTAL - 1] = total;");
}

/// A team's serial code, over some cells of its own.
fn team(w: &mut Writer, array: &str, cells: u32) {
    let keeps_generic = w.maybe(r#"__asm__ volatile("" ::: "memory");"#);
    w.line(keeps_generic);
    let scope = Scope::over(array, cells, 3);
    w.declare(&scope, &format!("{array}[0]"));
    w.serial(&scope);
    w.line(&format!(
        "{array}[0] += mix({}, {});",
        scope.read, scope.written
    ));
}
