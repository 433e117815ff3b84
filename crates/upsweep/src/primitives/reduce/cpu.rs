use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::threads::OnThreads;
use crate::types::element::{Kind, Ordered};
use crate::{Element, Op};

/// Separate running sums for floats, which the compiler may not regroup. The number is fixed, so
/// that the result does not depend on the width of the vectors.
const FLOAT_LANES: usize = 16;

pub(super) fn wide_sum<T: Element>(cpu: Cpu, input: &[T]) -> T::Sum {
    let sums = input.chunks(BLOCK).map_on_threads(|block| block_sum(cpu, block));
    sums.into_iter().fold(T::Sum::default(), |total, sum| total + sum)
}

pub(crate) fn block_sum<T: Element>(cpu: Cpu, block: &[T]) -> T::Sum {
    cpu.vectorized(
        #[inline(always)]
        || {
            let mut total = T::Sum::default();
            let mut rest = block;
            if T::KIND == Kind::Float {
                let mut lanes = [total; FLOAT_LANES];
                let rows;
                (rows, rest) = block.as_chunks::<FLOAT_LANES>();
                for row in rows {
                    for lane in 0..FLOAT_LANES {
                        lanes[lane] = lanes[lane] + row[lane].into();
                    }
                }
                total = lanes.into_iter().fold(total, |total, lane| total + lane);
            }
            for &element in rest {
                total = total + element.into();
            }
            total
        },
    )
}

pub(super) fn arg_extreme<T: Element>(cpu: Cpu, input: &[T], op: Op) -> Option<usize> {
    let ranks = input.chunks(BLOCK).map_on_threads(|block| best_rank(cpu, block, op));
    let (rank, block) = ranks.into_iter().zip(0..).min()?;
    let start = block * BLOCK;
    Some(start + input[start..].iter().position(|&element| op.rank(element) == rank)?)
}

/// The minimum or maximum of a block.
pub(crate) fn block_extreme<T: Element>(cpu: Cpu, block: &[T], op: Op) -> T {
    let rank = best_rank(cpu, block, op);
    block.iter().copied().find(|&element| op.rank(element) == rank).unwrap_or(op.identity())
}

fn best_rank<T: Element>(cpu: Cpu, block: &[T], op: Op) -> T::Bits {
    #[inline(always)]
    fn search<T: Element>(block: &[T], op: Op) -> T::Bits {
        let mut best = T::Bits::HIGHEST;
        for &element in block {
            best = best.min(op.rank(element));
        }
        best
    }
    cpu.vectorized(
        #[inline(always)]
        || if op == Op::Max { search(block, Op::Max) } else { search(block, Op::Min) },
    )
}
