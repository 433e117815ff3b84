//! A decoder of blocks of numbers, written from `docs/format.md` with plain loops. It panics on any fault.

use crate::format_reader::Cursor;

pub fn numbers(payload: &mut Cursor, len: usize) -> Vec<u8> {
    let (code, mapping) = (payload.number(1), payload.number(1));
    let orders = [payload.number(1), payload.number(1)];
    let strides = [payload.number(4), payload.number(4)];
    let (a, b) = (payload.number(8) as i128, payload.number(8) as i128);
    let (number_type, big_endian) = (code % 16, code >= 16);
    let size = [1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8][number_type];
    let (count, modulus) = (len / size, 1_i128 << (8 * size));
    let half = modulus / 2;
    let signed =
        |number: i128, modulus: i128| (number + modulus / 2).rem_euclid(modulus) - modulus / 2;
    let key_of_float = |bits: i128| if bits > half { modulus - bits } else { bits ^ half };

    let entries =
        Vec::from_iter((0..if mapping == 2 { a } else { 0 }).map(|_| payload.number(size) as i128));
    payload.align();
    let fill = (mapping >= 3).then(|| (payload.number(8) as i128, payload.number(8) as i128));
    let mut indices = section(payload, count, size);
    let has_corrections = payload.1 < payload.0.len();
    let corrections = if has_corrections { section(payload, count, size) } else { vec![0; count] };
    for (order, stride) in orders.into_iter().zip(strides) {
        for _ in 0..order {
            (stride..count)
                .for_each(|at| indices[at] = (indices[at] + indices[at - stride]) % modulus);
        }
    }

    let mut block = Vec::new();
    for (index, correction) in indices.into_iter().zip(corrections) {
        let key = match (mapping, fill) {
            (0, _) => index.wrapping_mul(a) % modulus + b,
            (1, _) => key_of_float((((index / 2) << a) % modulus) | (index % 2 * half)),
            (2, _) => entries[index.min(a - 1) as usize],
            (_, Some((key, at))) if index == at => key,
            (_, Some((_, at))) => {
                let moved = index - i128::from(signed(index, modulus) > signed(at, modulus));
                let steps = signed(moved, modulus.min(1 << 52)) as f64;
                let [factor, offset] = [a, b].map(|bits| f64::from_bits(bits as u64));
                let value = if mapping == 3 { steps * factor } else { steps / factor } + offset;
                key_of_float(if size == 4 {
                    (value as f32).to_bits().into()
                } else {
                    value.to_bits().into()
                })
            }
            _ => panic!("mapping {mapping}"),
        };
        let key = (key + correction).rem_euclid(modulus);
        let bits = match number_type {
            0..4 => key,
            8.. if 0 < key && key < half => modulus - key,
            _ => key ^ half,
        };
        let mut bytes = bits.to_le_bytes()[..size].to_vec();
        if big_endian {
            bytes.reverse();
        }
        block.extend(bytes);
    }
    block
}

/// For each slot: its token, that token's frequency, and the slot's place among the token's.
fn slots(payload: &mut Cursor) -> Vec<(usize, usize, usize)> {
    let present = payload.bytes(32);
    let count_of =
        |weight: usize| if weight < 16 { weight } else { (8 + weight % 8) << (weight / 8 - 1) };
    let tokens = (0..256).filter(|token| present[token / 8] >> (token % 8) & 1 == 1);
    let counts = Vec::from_iter(tokens.map(|token| (token, count_of(payload.number(1)))));
    payload.align();
    let total: usize = counts.iter().map(|(_, count)| count).sum();
    let (rare, others): (Vec<_>, Vec<_>) =
        counts.iter().map(|&(_, count)| count).partition(|count| count * 3840 < total);
    let share = |sum: usize| sum * (4096 - rare.len()) / others.iter().sum::<usize>();
    let (mut slots, mut sum) = (Vec::new(), 0);
    for (token, count) in counts {
        let mut frequency = 1;
        if count * 3840 >= total {
            (frequency, sum) = (share(sum + count) - share(sum), sum + count);
        }
        slots.extend((0..frequency).map(|place| (token, frequency, place)));
    }
    assert_eq!(slots.len(), 4096);
    slots
}

fn section(payload: &mut Cursor, count: usize, size: usize) -> Vec<i128> {
    let (streams, mantissa) = (payload.number(1), payload.number(3));
    let (centre, common) = (payload.number(8) as i128, payload.number(8) as i128);
    if streams == 0 {
        return vec![centre; count];
    }
    let slots = slots(payload);
    let sizes = Vec::from_iter((0..streams).map(|_| payload.number(4)));
    let per_lane = (4 / size).max(1);
    let rows = count.div_ceil(32 * per_lane);
    let raw_bits = |token: usize| match token {
        254 => 8 * size,
        255 => 0,
        _ => (token >> (mantissa + 1)).max(1) - 1,
    };

    let mut numbers = Vec::new();
    for halves in sizes {
        let mut states = Vec::from_iter((0..32).map(|_| payload.number(4)));
        let mut halves = Vec::from_iter((0..halves).map(|_| payload.number(2)));
        payload.align();
        let mut refilled = |state: usize| {
            if state < 1 << 15 { state << 16 | halves.pop().unwrap() } else { state }
        };
        for _ in 0..rows.div_ceil(streams).min(rows - numbers.len() / (32 * per_lane)) {
            let mut row = vec![0; 32 * per_lane];
            for place in 0..per_lane {
                let (mut tokens, mut raw) = ([0; 32], [0_i128; 32]);
                for lane in (0..32).rev() {
                    let (token, frequency, in_token) = slots[states[lane] % 4096];
                    (tokens[lane], states[lane]) =
                        (token, refilled(frequency * (states[lane] / 4096) + in_token));
                }
                for first in [0, 15, 30, 45, 60] {
                    for lane in (0..32).rev() {
                        let bits = raw_bits(tokens[lane]).saturating_sub(first).min(15);
                        raw[lane] += ((states[lane] % (1 << bits)) as i128) << first;
                        states[lane] = refilled(states[lane] >> bits);
                    }
                }
                for (lane, (token, raw)) in tokens.into_iter().zip(raw).enumerate() {
                    let top = || (token / 2 - (raw_bits(token) << mantissa)) as i128;
                    let number = match token {
                        255 => common,
                        254 => centre + raw,
                        _ if token % 2 == 0 => centre + (top() << raw_bits(token)) + raw,
                        _ => centre - ((top() + 1) << raw_bits(token)) + raw,
                    };
                    row[lane * per_lane + place] = number.rem_euclid(1 << (8 * size));
                }
            }
            numbers.extend(row);
        }
        assert!(halves.is_empty() && states == [1 << 15; 32]);
    }
    numbers[..count].to_vec()
}
