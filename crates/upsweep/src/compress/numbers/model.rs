//! A block's model as it is stored, at the start of its payload. `model.wesl` is its twin.

use super::bits::{Bits, change_all};
use super::dictionary::{DICTIONARY_LEN, Dictionary};
use super::layout::{Layout, NumberType};
use super::mapping::Mapping;
use super::predictor::{MOST_ORDERS, Predictor};
use super::scaled::{Fill, Scale};
use crate::compress::container::format::BLOCK_LEN;

pub(super) struct Model<T> {
    /// Only its type and its byte order are stored.
    pub layout: Layout,
    pub mapping: Mapping<T>,
    pub predictor: Predictor,
}

pub(super) fn take<const N: usize>(payload: &mut &[u8]) -> Option<[u8; N]> {
    payload.split_off(..N)?.try_into().ok()
}

/// A number is stored in 64 bits, of which those above its width do not count.
pub(super) fn take_number<T: Bits>(payload: &mut &[u8]) -> Option<T> {
    take(payload).map(u64::from_le_bytes).map(T::of)
}

impl<T: Bits> Model<T> {
    pub fn write(&self, output: &mut Vec<u8>) {
        let (code, parameters) = match self.mapping {
            Mapping::Multiple { step, offset } => (0, [step.wide(), offset.wide()]),
            Mapping::Folded { shift } => (1, [shift.into(), 0]),
            Mapping::Dictionary(ref dictionary) => (2, [dictionary.entries.len() as u64, 0]),
            Mapping::Scaled(scale, _) => {
                (3 + u8::from(scale.divides), [scale.factor(), scale.offset].map(f64::to_bits))
            }
        };
        output.extend([self.layout.code(), code]);
        output.extend(self.predictor.orders.map(|order| order as u8));
        output.extend(
            self.predictor.strides.iter().flat_map(|&stride| (stride as u32).to_le_bytes()),
        );
        output.extend(parameters.map(u64::to_le_bytes).as_flattened());
        if let Mapping::Scaled(_, Fill { key, index }) = self.mapping {
            output.extend([key, index].iter().flat_map(|number| number.wide().to_le_bytes()));
        } else if let Mapping::Dictionary(Dictionary { entries, .. }) = &self.mapping {
            let bytes_of = |entry: &T| entry.wide().to_le_bytes().into_iter().take(size_of::<T>());
            output.extend(entries.iter().flat_map(bytes_of));
            output.resize(output.len().next_multiple_of(4), 0);
        }
    }

    /// Takes a model off the front of `payload`, if a valid one is there.
    pub fn read(payload: &mut &[u8]) -> Option<Self> {
        let [type_code, code, along, across] = take(payload)?;
        let layout = Layout::of_code(type_code)?;
        let orders = [along, across].map(u32::from);
        let strides =
            [take(payload)?, take(payload)?].map(|bytes| u32::from_le_bytes(bytes) as usize);
        let [first, second] = [take(payload)?, take(payload)?].map(u64::from_le_bytes);
        let is_valid = |way: usize| {
            orders[way] <= MOST_ORDERS[way]
                && strides[way] < BLOCK_LEN
                && (orders[way] == 0 || strides[way] > 0)
        };
        let mapping = match code {
            0 => Mapping::Multiple { step: T::of(first), offset: T::of(second) },
            1 if first < T::WIDTH.into() => Mapping::Folded { shift: first as u32 },
            2 if (1..=DICTIONARY_LEN as u64).contains(&first) => {
                let bytes =
                    payload.split_off(..(first as usize * size_of::<T>()).next_multiple_of(4))?;
                let mut entries: Vec<T> = bytemuck::pod_collect_to_vec(bytes);
                entries.truncate(first as usize);
                if cfg!(target_endian = "big") {
                    change_all(&mut entries, T::swapped);
                }
                Mapping::Dictionary(Dictionary::for_decoding(entries))
            }
            3 | 4
                if matches!(
                    (layout.number_type, code),
                    (NumberType::F32, 3) | (NumberType::F64, _)
                ) =>
            {
                let [factor, offset] = [first, second].map(f64::from_bits);
                let scale = Scale { step: factor, inverse: factor, offset, divides: code == 4 };
                let fill = Fill { key: take_number(payload)?, index: take_number(payload)? };
                Mapping::Scaled(Some(scale).filter(|scale| scale.is_valid())?, fill)
            }
            _ => return None,
        };
        (0..2).all(is_valid).then_some(Self {
            layout,
            mapping,
            predictor: Predictor { orders, strides },
        })
    }
}
