//! The results as a table.

use super::results::{Row, Runs};

pub fn markdown(rows: &[Row]) -> String {
    let mut table = "| Workload | gridrt, µs | Best peer | Speed-up | Others |\n".to_owned();
    table += "|---|---|---|---|---|\n";
    for row in rows {
        let peers = |is_rival| {
            let peers = row.peers.iter();
            let peers = peers.filter(|(peer, _)| (row.rival.as_ref() == Some(peer)) == is_rival);
            let cells = peers.map(|(peer, runs)| format!("{peer} {}", cell(runs, is_rival)));
            cells.collect::<Vec<_>>().join("; ")
        };
        table += &format!(
            "| `{}` | {} | {} | {} | {} |\n",
            row.workload,
            cell(&row.ours, true),
            peers(true),
            row.speed_up.map(ratio).unwrap_or_default(),
            peers(false),
        );
    }
    table
}

fn cell(runs: &Runs, has_spread: bool) -> String {
    let Some(time) = runs.median() else {
        return "fails".to_owned();
    };
    let spread = runs.spread().filter(|_| has_spread);
    let spread = spread.map(|spread| format!(" ±{:.0}%", 100.0 * spread));
    let verdict = if runs.is_wrong { ", wrong" } else { "" };
    let decimals = usize::from(time < 100.0);
    format!("{time:.decimals$}{}{verdict}", spread.unwrap_or_default())
}

pub fn ratio(value: f64) -> String {
    let decimals = usize::from(value < 10.0) + usize::from(value < 2.0);
    format!("{value:.decimals$}x")
}
