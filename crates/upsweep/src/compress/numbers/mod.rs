//! Blocks of numbers. `docs/format.md` defines the bytes, and `shaders/numbers` has each file's twin.
//!
//! Each number becomes a key, which a mapping turns into an index and a correction. Differences between the indices
//! leave residuals. The residuals, and the corrections unless all are 0, are each coded as a section: a token by rANS
//! for the size and the top bits of each, and the other bits raw. The encoder chooses the mapping and the differences
//! for each block, from a sample. The mappings follow the modes of Loncaric and others, "Pcodec" (2025).

mod bits;
pub(crate) mod choose;
pub(crate) mod dictionary;
mod layout;
mod mapping;
pub(crate) mod model;
mod noise;
pub(crate) mod predictor;
mod propose;
mod scaled;
pub(crate) mod section;

use self::bits::Bits;
use self::choose::{Choice, choose};
pub(crate) use self::layout::Layout;
pub use self::layout::NumberType;
use self::model::Model;
use crate::runtime::cpu::Cpu;

/// Appends the coded form of a block, which is not empty. It gives `None`, and writes nothing, if the block is better
/// coded as bytes or ends within a number.
pub(crate) fn encode(cpu: Cpu, layout: Layout, block: &[u8], output: &mut Vec<u8>) -> Option<()> {
    let is_one_byte = block[1..] == block[..block.len() - 1];
    if is_one_byte || !block.len().is_multiple_of(layout.number_type.size()) {
        return None;
    }
    match layout.number_type.size() {
        1 => encode_as::<u8>(cpu, layout, block, output),
        2 => encode_as::<u16>(cpu, layout, block, output),
        4 => encode_as::<u32>(cpu, layout, block, output),
        _ => encode_as::<u64>(cpu, layout, block, output),
    }
}

/// Fills `block`, or gives `None` if `payload` is not exactly the coded form of so many bytes.
pub(crate) fn decode(cpu: Cpu, payload: &[u8], block: &mut [u8]) -> Option<()> {
    let size = Layout::of_code(*payload.first()?)?.number_type.size();
    match block.len().is_multiple_of(size).then_some(size)? {
        1 => decode_as::<u8>(cpu, payload, block),
        2 => decode_as::<u16>(cpu, payload, block),
        4 => decode_as::<u32>(cpu, payload, block),
        _ => decode_as::<u64>(cpu, payload, block),
    }
}

fn encode_as<T: Bits>(cpu: Cpu, layout: Layout, block: &[u8], output: &mut Vec<u8>) -> Option<()> {
    let mut keys: Vec<T> = bytemuck::pod_collect_to_vec(block);
    cpu.vectorized(
        #[inline(always)]
        || layout.make_keys(&mut keys),
    );
    let Choice { model, tokens } = choose(cpu, layout, layout.strides(block.len()), &keys)?;
    let (residuals, corrections) = cpu.vectorized(
        #[inline(always)]
        || {
            let Model { mapping, predictor, .. } = &model;
            let mut indices = keys.clone();
            mapping.make_indices(&mut indices);
            let corrections =
                if mapping.is_exact() { Vec::new() } else { mapping.corrections(&keys, &indices) };
            let any = corrections.iter().fold(T::ZERO, |any, &correction| any | correction);
            (predictor.residuals(indices), (any != T::ZERO).then_some(corrections))
        },
    );
    model.write(output);
    for (numbers, tokens) in [residuals].into_iter().chain(corrections).zip(tokens) {
        section::encode(cpu, tokens, numbers, output);
    }
    Some(())
}

fn decode_as<T: Bits>(cpu: Cpu, payload: &[u8], block: &mut [u8]) -> Option<()> {
    let len = (block.len() / size_of::<T>()).next_multiple_of(section::row_len::<T>());
    if let Ok(numbers) = bytemuck::try_cast_slice_mut::<_, T>(block)
        && numbers.len() == len
    {
        return decode_rows(cpu, payload, numbers);
    }
    let mut numbers = vec![T::ZERO; len];
    decode_rows(cpu, payload, &mut numbers)?;
    block.copy_from_slice(&bytemuck::cast_slice(&numbers)[..block.len()]);
    Some(())
}

/// `numbers` fill the last row of a section.
fn decode_rows<T: Bits>(cpu: Cpu, mut payload: &[u8], numbers: &mut [T]) -> Option<()> {
    let Model { layout, mapping, predictor } = Model::<T>::read(&mut payload)?;
    section::decode(cpu, &mut payload, numbers)?;
    let mut corrections = Vec::new();
    if !payload.is_empty() {
        corrections.resize(numbers.len(), T::ZERO);
        section::decode(cpu, &mut payload, &mut corrections)?;
    }
    cpu.vectorized(
        #[inline(always)]
        || {
            predictor.restore(cpu, numbers);
            // A part stays in the nearest cache through all three loops.
            for (at, part) in (0..).step_by(1024).zip(numbers.chunks_mut(1024)) {
                mapping.make_keys(part);
                for (key, &correction) in
                    part.iter_mut().zip(corrections.get(at..).unwrap_or_default())
                {
                    *key = key.plus(correction);
                }
                layout.restore_numbers(part);
            }
        },
    );
    payload.is_empty().then_some(())
}
