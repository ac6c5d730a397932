//! Many sizes from a few solutions.
//!
//! The ratio of the row-wise curve to the replica one is smooth in ln(P/(M − P)), so it is solved
//! at some of the sizes and interpolated at the rest.

use super::{Profile, RowWise};
use crate::error::Result;
use crate::{Method, Prediction};

/// No size is interpolated between solved ones that are further apart than this in ln(P/(M − P)).
const WIDEST_GAP: f64 = 1.5;

/// Nor where two interpolations of the ratio's logarithm differ by more than this.
const DOUBT: f64 = 0.03;

/// A narrower gap is never split, or the noise of resampling would have every size solved.
const NARROWEST_GAP: f64 = 0.1;

/// About how many sizes are solved, for reporting progress.
pub(crate) const USUAL_NODES: f64 = 7.0;

/// A size that has been solved.
struct Node {
    /// Its place among the sizes.
    index: usize,
    position: f64,
    /// The logarithms of the ratios of the test errors and of the training errors.
    corrections: [f64; 2],
    profile: Profile,
    prediction: Prediction,
}

impl RowWise<'_> {
    /// The row-wise prediction for each of the `replicas`, which have one ridge.
    pub fn correct_all(&mut self, replicas: &[Prediction]) -> Result<Vec<Prediction>> {
        let mut sizes: Vec<_> = replicas.iter().filter(|replica| replica.samples >= 1.0).collect();
        sizes.sort_by(|a, b| a.samples.total_cmp(&b.samples));
        sizes.dedup_by_key(|replica| replica.samples);
        let rows = self.sample.labels.nrows() as f64;
        let position = |replica: &Prediction| (replica.samples / (rows - replica.samples)).ln();
        let positions: Vec<_> = sizes.iter().map(|replica| position(replica)).collect();

        let mut nodes: Vec<Node> = Vec::new();
        while let Some(index) = next_node(&nodes, &sizes, &positions) {
            let (replica, position) = (*sizes[index], positions[index]);
            let mut profile = self.flat();
            for (weight, node) in lagrange(nearest(&nodes, position, 2), position) {
                profile.scaled_add(weight.clamp(-1.0, 2.0), &node.profile);
            }
            let prediction = self.correct(replica, &mut profile)?;
            let corrections = [0, 1].map(|k| {
                Some((errors(&prediction)[k] / errors(&replica)[k]).ln())
                    .filter(|correction| correction.is_finite())
                    .unwrap_or(0.0)
            });
            let place = nodes.partition_point(|node| node.index < index);
            nodes.insert(place, Node { index, position, corrections, profile, prediction });
        }

        let corrected = |replica: &Prediction| {
            let solved = nodes.iter().find(|node| node.prediction.samples == replica.samples);
            if let Some(node) = solved {
                return node.prediction;
            }
            let position = position(replica);
            let near = if replica.samples < 1.0 { &[] } else { nearest(&nodes, position, 4) };
            let factor = |k| interpolate(near, position, k).exp();
            Prediction {
                test_error: replica.test_error * factor(0),
                training_error: replica.training_error.map(|error| error * factor(1)),
                method: (nearest(near, position, 1).first())
                    .map_or(Method::RowWise, |node| node.prediction.method),
                ..*replica
            }
        };
        Ok(replicas.iter().map(corrected).collect())
    }
}

fn errors(prediction: &Prediction) -> [f64; 2] {
    [prediction.test_error, prediction.training_error.unwrap_or(0.0)]
}

/// Which size to solve next: up through the rising `positions` in long steps, and then wherever
/// the interpolation is in doubt, as it is at a peak of the curve.
fn next_node(nodes: &[Node], sizes: &[&Prediction], positions: &[f64]) -> Option<usize> {
    let Some(last) = nodes.last() else { return (!positions.is_empty()).then_some(0) };
    if last.index + 1 < positions.len() {
        let within = positions.partition_point(|&position| position <= last.position + WIDEST_GAP);
        return Some((within - 1).max(last.index + 1));
    }
    let is_open = |pair: &&[Node]| {
        pair[1].index > pair[0].index + 1 && pair[1].position - pair[0].position > NARROWEST_GAP
    };
    nodes.windows(2).filter(is_open).find_map(|pair| {
        let error = |&index: &usize| sizes[index].test_error;
        let highest =
            (pair[0].index..=pair[1].index).max_by(|a, b| error(a).total_cmp(&error(b)))?;
        if pair.iter().all(|node| error(&highest) > (1.0 + DOUBT) * error(&node.index)) {
            return Some(highest);
        }
        let middle = pair[0].position.midpoint(pair[1].position);
        let index = positions.partition_point(|&position| position < middle);
        let index = index.clamp(pair[0].index + 1, pair[1].index - 1);
        let position = positions[index];
        let near = nearest(nodes, position, 4);
        let in_doubt =
            |k| (interpolate(near, position, k) - interpolate(pair, position, k)).abs() > DOUBT;
        (near.len() < 3 || in_doubt(0) || in_doubt(1)).then_some(index)
    })
}

/// Up to `count` nodes in a row, with `position` as near their middle as can be.
fn nearest(nodes: &[Node], position: f64, count: usize) -> &[Node] {
    let count = count.min(nodes.len());
    let after = nodes.partition_point(|node| node.position < position);
    &nodes[after.saturating_sub(count / 2).min(nodes.len() - count)..][..count]
}

/// Each node with its weight in the polynomial through all of them.
fn lagrange(nodes: &[Node], position: f64) -> impl Iterator<Item = (f64, &Node)> {
    nodes.iter().map(move |node| {
        let others = nodes.iter().filter(|other| other.index != node.index);
        let factor = |other: &Node| (position - other.position) / (node.position - other.position);
        (others.map(factor).product(), node)
    })
}

fn interpolate(nodes: &[Node], position: f64, which: usize) -> f64 {
    lagrange(nodes, position).map(|(weight, node)| weight * node.corrections[which]).sum()
}
