//! A block as runs of elements of `WIDTH` bytes. A run is its value and then its length less one: in
//! one word, or for 32-bit elements in two.

const fn run_bytes(width: usize) -> usize {
    if width == 4 { 8 } else { 4 }
}

pub(super) fn push<const WIDTH: usize>(value: [u8; WIDTH], len: usize, output: &mut Vec<u8>) {
    output.extend(value);
    output.extend(&(len as u32 - 1).to_le_bytes()[..run_bytes(WIDTH) - WIDTH]);
}

/// Appends the runs, unless they take `limit` bytes or more. A last element that is cut short is
/// filled with zeros.
pub(super) fn encode<const WIDTH: usize>(block: &[u8], limit: usize, output: &mut Vec<u8>) -> bool {
    let mut padded = std::borrow::Cow::from(block);
    if !block.len().is_multiple_of(WIDTH) {
        padded.to_mut().resize(block.len().next_multiple_of(WIDTH), 0);
    }
    let (mut rest, limit) = (padded.as_chunks::<WIDTH>().0, output.len() + limit);
    while let (Some(&value), true) = (rest.first(), output.len() < limit) {
        let len = run_length(rest.as_flattened(), WIDTH);
        push(value, len, output);
        rest = &rest[len..];
    }
    output.len() < limit
}

/// Compares the bytes with those one element on, eight at a time.
#[inline(always)]
fn run_length(bytes: &[u8], width: usize) -> usize {
    let mut same = 0;
    for (&earlier, &later) in bytes.as_chunks().0.iter().zip(bytes[width..].as_chunks().0) {
        match u64::from_le_bytes(earlier) ^ u64::from_le_bytes(later) {
            0 => same += 8,
            differences => return 1 + (same + differences.trailing_zeros() as usize / 8) / width,
        }
    }
    1 + (same
        + bytes[same..].iter().zip(&bytes[same + width..]).take_while(|(a, b)| a == b).count())
        / width
}

/// Fills `block`, or gives `None` if the runs do not cover it exactly.
pub(super) fn decode<const WIDTH: usize>(payload: &[u8], block: &mut [u8]) -> Option<()> {
    let (mut rest, mut cut_short) = block.as_chunks_mut::<WIDTH>();
    for run in payload.chunks(run_bytes(WIDTH)) {
        let (&value, stored) =
            run.split_first_chunk::<WIDTH>().filter(|_| run.len() == run_bytes(WIDTH))?;
        let mut len = stored
            .iter()
            .rev()
            .fold(0_usize, |len, &byte| len << 8 | usize::from(byte))
            .checked_add(1)?;
        if len == rest.len() + 1 && !cut_short.is_empty() {
            cut_short.copy_from_slice(&value[..cut_short.len()]);
            (len, cut_short) = (len - 1, &mut []);
        }
        rest.split_off_mut(..len)?.fill(value);
    }
    (rest.is_empty() && cut_short.is_empty()).then_some(())
}
