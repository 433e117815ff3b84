//! Running sums of floats on the CPU, in `f64`.
//!
//! Elements are summed left to right in small groups, the groups in their block, and the blocks in turn. A result adds
//! those three from the innermost out, for the reason that `nested.wesl` gives. The groups of a block do not wait for
//! each other, so a core works on several at once.

use super::ScanOptions;
use super::cpu::{block_prefixes, for_each_piece};
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::OnThreads;
use crate::types::element::Widened;
use crate::{Element, Op};

const GROUP: usize = 4;

/// Without an `input`, scans what `output` holds. Returns the total.
pub(super) fn sum_floats<F: Element>(
    cpu: Cpu,
    input: Option<&[F]>,
    output: &mut [F],
    options: ScanOptions,
) -> F
where
    f64: Widened<F>,
{
    let (prefixes, total) = block_prefixes(input.unwrap_or(output), Op::Sum, |block| {
        let (groups, rest) = block.as_chunks::<GROUP>();
        let whole = groups.iter().fold(0.0, |sum, group| sum + running_sums(group)[GROUP - 1]);
        whole + running_sums(&padded(rest))[GROUP - 1]
    });
    output.chunks_mut(BLOCK).zip(prefixes).enumerate().for_each_on_threads(
        |(index, (block, before_block))| {
            let mut in_block = 0.0;
            for_each_piece(input, index, block, |piece| {
                in_block = cpu.vectorized(
                    #[inline(always)]
                    || match options.exclusive {
                        true => scan_piece::<F, true>(piece, before_block, in_block),
                        false => scan_piece::<F, false>(piece, before_block, in_block),
                    },
                );
            });
        },
    );
    total.narrow()
}

/// Returns the sum of the block so far.
#[inline(always)]
fn scan_piece<F: Element, const EXCLUSIVE: bool>(
    piece: &mut [F],
    before_block: f64,
    mut in_block: f64,
) -> f64
where
    f64: Widened<F>,
{
    let mut scan_group = |group: [F; GROUP]| {
        let sums @ [first, second, third, all] = running_sums(&group);
        let own = if EXCLUSIVE { [0.0, first, second, third] } else { sums };
        let results = own.map(|own| (before_block + (in_block + own)).narrow());
        in_block += all;
        results
    };
    let (groups, rest) = piece.as_chunks_mut::<GROUP>();
    for group in groups {
        *group = scan_group(*group);
    }
    rest.copy_from_slice(&scan_group(padded(rest))[..rest.len()]);
    in_block
}

#[inline(always)]
fn running_sums<F: Element>(group: &[F; GROUP]) -> [f64; GROUP] {
    let [a, b, c, d] = [0, 1, 2, 3].map(|at| group[at].as_f64());
    [a, a + b, a + b + c, a + b + c + d]
}

fn padded<F: Element>(rest: &[F]) -> [F; GROUP] {
    std::array::from_fn(|at| rest.get(at).copied().unwrap_or(F::zeroed()))
}
