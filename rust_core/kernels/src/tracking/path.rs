//! The best smooth path through a table of scores, by Viterbi's method.

use crate::Rows;
use crate::error::{Result, require};

/// The column in each row of the path with the highest sum, where a step sideways costs `cost`.
pub fn best_path(scores: Rows<'_>, cost: f64) -> Result<Vec<usize>> {
    require(scores.count() > 0 && scores.width() > 0, "the scores", "a table that is not empty")?;
    let mut totals = vec![scores.row(0).to_vec()];
    for row in 1..scores.count() {
        // With a cost that is linear, one sweep each way finds every column's best way in.
        let mut best = totals[row - 1].clone();
        for at in 1..best.len() {
            best[at] = best[at].max(best[at - 1] - cost);
        }
        for at in (1..best.len()).rev() {
            best[at - 1] = best[at - 1].max(best[at] - cost);
        }
        best.iter_mut().zip(scores.row(row)).for_each(|(total, score)| *total += score);
        totals.push(best);
    }
    let mut path = vec![0; totals.len()];
    let mut next: Option<usize> = None;
    for (column, totals) in path.iter_mut().zip(&totals).rev() {
        let worth = |at: usize| totals[at] - cost * next.map_or(0, |to| to.abs_diff(at)) as f64;
        *column = (0..totals.len()).max_by(|&a, &b| worth(a).total_cmp(&worth(b))).unwrap_or(0);
        next = Some(*column);
    }
    Ok(path)
}
