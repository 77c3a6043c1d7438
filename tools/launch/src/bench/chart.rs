//! The speed-ups over peers with a right result, as bars, on a logarithmic scale.

use super::{results::Row, table::ratio};

/// In pixels: where 1x is, how long a factor of ten is, and how high a row.
const ORIGIN: f64 = 230.0;
const DECADE: f64 = 150.0;
const ROW: usize = 16;

pub fn svg(rows: &[Row]) -> String {
    let mut bars: Vec<_> = (rows.iter())
        .filter(|row| {
            row.rival
                .as_ref()
                .is_some_and(|rival| !row.peers[rival].is_wrong)
        })
        .filter_map(|row| Some((row.speed_up?, &row.workload)))
        .collect();
    bars.sort_by(|a, b| b.0.total_cmp(&a.0));
    let height = (bars.len() + 3) * ROW;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='{height}' \
         font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{ORIGIN}' y='{ROW}'>Speed-up over the best peer, on a logarithmic scale</text>\n"
    );
    for (index, (speed_up, name)) in bars.into_iter().enumerate() {
        let (top, length) = ((index + 2) * ROW, (speed_up.log10() * DECADE).round());
        let (name, baseline) = (name.replace('&', "&amp;").replace('<', "&lt;"), top + 10);
        let colour = if length < 0.0 { "#c0504d" } else { "#3b7dbf" };
        svg += &format!(
            "<text x='{}' y='{baseline}' text-anchor='end'>{name}</text>\
             <rect x='{}' y='{top}' width='{}' height='12' fill='{colour}'/>\
             <text x='{}' y='{baseline}'>{}</text>\n",
            ORIGIN - 50.0,
            ORIGIN + length.min(0.0),
            length.abs().max(1.0),
            ORIGIN + length.max(0.0) + 5.0,
            ratio(speed_up),
        );
    }
    svg + "</svg>\n"
}
