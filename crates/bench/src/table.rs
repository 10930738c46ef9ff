//! Prints measurements as rows of a Markdown table.

use std::fmt;

use crate::measure::Contender;

#[derive(Clone, Copy)]
pub(crate) enum Figure {
    /// The shortest, the median and the longest, in seconds.
    Time([f64; 3]),
    Bytes(u64),
}

impl Figure {
    pub(crate) fn time(contender: &Contender) -> Self {
        Self::of_seconds(contender.seconds().to_vec())
    }

    pub(crate) fn of_seconds(mut runs: Vec<f64>) -> Self {
        runs.sort_by(f64::total_cmp);
        let last = runs.len() - 1;
        Self::Time([runs[0], runs[last / 2].midpoint(runs[last.div_ceil(2)]), runs[last]])
    }

    pub(crate) fn memory(contender: &Contender) -> Self {
        Self::Bytes(contender.peak_bytes())
    }

    fn amount(self) -> f64 {
        match self {
            Self::Time([_, median, _]) => median,
            Self::Bytes(bytes) => bytes as f64,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(seconds) => {
                let (scale, unit) = match self.amount() {
                    ..1e-6 => (1e9, "ns"),
                    ..0.2 => (1e3, "ms"),
                    _ => (1.0, "s"),
                };
                let [shortest, median, longest] = seconds.map(|time| time * scale);
                write!(f, "{median:.2} {unit} ({shortest:.2}–{longest:.2})")
            }
            Self::Bytes(_) => write!(f, "{:.1} MB", self.amount() / 1e6),
        }
    }
}

pub(crate) fn heading() {
    println!("| What | goblet | Peers | goblet ÷ peer |\n|---|---|---|---|");
}

pub(crate) fn row(what: &str, own: Figure, peers: &[(&str, Figure)]) {
    let figures: Vec<_> = peers.iter().map(|(name, figure)| format!("{name} {figure}")).collect();
    let ratios: Vec<_> = peers.iter().map(|(_, figure)| format!("{:.2}", own.amount() / figure.amount())).collect();
    println!("| {what} | {own} | {} | {} |", figures.join("; "), ratios.join("; "));
}
