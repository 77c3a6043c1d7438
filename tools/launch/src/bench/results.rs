//! The times that programs have printed, by workload and contender.

use super::{GOMP, OURS, is_named, is_ours};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// One contender's runs of a workload. It has no times if its program never got that far.
#[derive(Clone, Default, Serialize)]
pub struct Runs {
    /// In rising order.
    pub microseconds: Vec<f64>,
    pub is_wrong: bool,
}

impl Runs {
    pub fn median(&self) -> Option<f64> {
        let times = &self.microseconds;
        let upper = times.get(times.len() / 2)?;
        Some(upper.midpoint(times[(times.len() - 1) / 2]))
    }

    /// Half the range as a share of the median, if there was more than one run.
    pub fn spread(&self) -> Option<f64> {
        let [least, .., most] = self.microseconds[..] else {
            return None;
        };
        Some((most - least) / 2.0 / self.median()?)
    }
}

#[derive(Serialize)]
pub struct Row {
    pub workload: String,
    pub ours: Runs,
    pub peers: BTreeMap<String, Runs>,
    /// The fastest peer with a right result, or else the fastest.
    pub rival: Option<String>,
    pub speed_up: Option<f64>,
}

struct Workload {
    name: String,
    programs: BTreeSet<String>,
    runs: BTreeMap<String, Runs>,
}

impl Workload {
    /// Whether a speed-up may be against this peer. The others are only shown.
    fn has_rival(&self, peer: &str) -> bool {
        match peer {
            // Floors, without a host library's share.
            "cuda" | "cuda-shape" => false,
            // GCC gives a team 8 threads, and so does other work than a program built by clang.
            "gcc" => self.programs.iter().all(|program| is_named(program, GOMP)),
            _ => true,
        }
    }
}

#[derive(Default)]
pub struct Results {
    workloads: Vec<Workload>,
    /// Each program and contender whose run has failed.
    failures: BTreeSet<(String, String)>,
}

impl Results {
    pub fn record(&mut self, program: &str, contender: &str, printed: &str, has_failed: bool) {
        if has_failed {
            self.failures.insert((program.into(), contender.into()));
        }
        for line in printed.lines() {
            let (name, contender, time, verdict) =
                match line.split_whitespace().collect::<Vec<_>>()[..] {
                    [name, time, verdict] => (name, contender, time, verdict),
                    [name, contender, time, verdict] => (name, contender, time, verdict),
                    _ => continue,
                };
            let (Ok(time), "ok" | "WRONG") = (time.parse(), verdict) else {
                continue;
            };
            let workload = self.workload(name);
            workload.programs.insert(program.into());
            let runs = workload.runs.entry(contender.into()).or_default();
            runs.is_wrong |= verdict != "ok";
            runs.microseconds.push(time);
            runs.microseconds.sort_by(f64::total_cmp);
        }
    }

    /// gridrt's programs that have failed, and then its workloads with a wrong result.
    pub fn our_failures(&self) -> Vec<String> {
        let failed = self.failures.iter().filter(|(_, who)| is_ours(who));
        let failed = failed.map(|(program, who)| program.clone() + &who[OURS.len()..]);
        let wrong = self.rows().into_iter().filter(|row| row.ours.is_wrong);
        failed.chain(wrong.map(|row| row.workload)).collect()
    }

    fn workload(&mut self, name: &str) -> &mut Workload {
        let found = self.workloads.iter().position(|known| known.name == name);
        let index = found.unwrap_or_else(|| {
            self.workloads.push(Workload {
                name: name.into(),
                programs: BTreeSet::new(),
                runs: BTreeMap::new(),
            });
            self.workloads.len() - 1
        });
        &mut self.workloads[index]
    }

    /// A row for each workload, and for each further interface of gridrt's, such as `gridrt-c`.
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for workload in &self.workloads {
            let mut runs = workload.runs.clone();
            for (program, contender) in &self.failures {
                if workload.programs.contains(program) {
                    runs.entry(contender.clone()).or_default();
                }
            }
            let (ours, peers): (BTreeMap<_, _>, BTreeMap<_, _>) =
                (runs.into_iter()).partition(|(contender, _)| is_ours(contender));
            let rival = (peers.iter())
                .filter(|(peer, _)| workload.has_rival(peer))
                .filter_map(|(peer, runs)| Some((runs.is_wrong, runs.median()?, peer)))
                .min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            rows.extend(ours.into_iter().map(|(interface, ours)| {
                let time = ours.median().filter(|_| !ours.is_wrong);
                Row {
                    workload: workload.name.clone() + &interface[OURS.len()..],
                    speed_up: rival.zip(time).map(|((_, theirs, _), ours)| theirs / ours),
                    rival: rival.map(|(.., peer)| peer.clone()),
                    peers: peers.clone(),
                    ours,
                }
            }));
        }
        rows
    }
}
