//! Two-dimensional Fourier transforms, and how a correlation is cut into them.

pub(crate) mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;

/// The longest line that a workgroup transforms: 16 KiB of complex values.
#[cfg(feature = "gpu")]
pub(crate) const LONGEST_LINE: usize = 2048;

/// The lengths from 8 that are one of `factors` times a power of two, in rising order.
pub(crate) fn lengths(factors: &[usize], longest: usize) -> Vec<usize> {
    let all = factors.iter().flat_map(|factor| (3..32).map(move |log| (*factor as u64) << log));
    let mut lengths: Vec<_> =
        all.filter(|&length| length <= longest as u64).map(|length| length as usize).collect();
    lengths.sort();
    lengths
}

/// How one axis of a correlation is cut into transforms.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    /// Of a transform.
    pub length: usize,
    /// How much of the mask goes into one.
    pub piece: usize,
}

impl Cut {
    /// The cheapest, where each transform does `together` tiles. The mask is cut only if no length holds it
    /// with room to spare.
    pub fn best(lengths: &[usize], mask: usize, outputs: usize, together: usize) -> Self {
        let longest = lengths[lengths.len() - 1];
        let fits = mask + (outputs - 1).min(longest / 4) <= longest;
        let piece = if fits { mask } else { mask.div_ceil(mask.div_ceil(longest / 2)) };
        let cuts =
            lengths.iter().filter(|&&length| length >= piece).map(|&length| Self { length, piece });
        let cost = |cut: &Self| {
            // The other axis, and moving the values, cost as much as this many more stages.
            const OTHER_STAGES: f64 = 10.0;
            let (tiles, length) = (outputs.div_ceil(together * cut.outputs()), cut.length as f64);
            tiles as f64 * length * (length.log2() + OTHER_STAGES)
        };
        cuts.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("the longest length holds a piece")
    }

    /// The outputs of a transform that do not wrap around.
    pub fn outputs(&self) -> usize {
        self.length - self.piece + 1
    }
}
