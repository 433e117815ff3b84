//! One block, on the CPU.

use super::format::{BLOCK_LEN, CHECK_BYTES, Coding, HEAD_BYTES, Head, check_word};
use super::{CompressOptions, Damage, Method, runs};
use crate::Result;
use crate::compress::ans::{self, Outcome};
use crate::compress::numbers;
use crate::runtime::cpu::Cpu;

/// A block of numbers with a shorter payload is tried as runs too, since those need no table and no states.
pub(super) const FEW_BYTES: usize = 2048;

/// The content of a block.
#[derive(Clone, Copy)]
pub(super) struct Plain<'a> {
    pub number: u64,
    pub bytes: &'a [u8],
}

/// A block as it is stored, whose head has been parsed.
#[derive(Clone, Copy)]
pub(super) struct Coded<'a> {
    pub number: u64,
    pub head: Head,
    pub checksums: bool,
    pub bytes: &'a [u8],
}

impl<'a> Plain<'a> {
    /// The blocks of `content`, numbered from `first`.
    pub fn numbered(first: u64, content: &'a [u8]) -> impl Iterator<Item = Self> {
        (first..).zip(content.chunks(BLOCK_LEN)).map(|(number, bytes)| Self { number, bytes })
    }

    /// Replaces what `output` holds.
    pub fn encode(self, cpu: Cpu, options: CompressOptions, output: &mut Vec<u8>) {
        let (len, stored_bytes) = (self.bytes.len(), self.bytes.len().next_multiple_of(4));
        output.resize(HEAD_BYTES, 0);
        let coding = self
            .append_payload(cpu, options, output)
            .filter(|_| output.len() - HEAD_BYTES < stored_bytes);
        let coding = coding.unwrap_or_else(|| {
            output.truncate(HEAD_BYTES);
            output.extend(self.bytes);
            output.resize(HEAD_BYTES + stored_bytes, 0);
            Coding::Stored
        });
        let head = Head { coding, payload_bytes: output.len() - HEAD_BYTES, len };
        output[..HEAD_BYTES].copy_from_slice(&head.to_bytes());
        output.extend(check_word(output, self.number, options.checksums));
    }

    /// Gives `None` if the block is sure not to shrink.
    fn append_payload(
        self,
        cpu: Cpu,
        options: CompressOptions,
        output: &mut Vec<u8>,
    ) -> Option<Coding> {
        let as_runs = |limit, output: &mut Vec<u8>| match options.run_bytes()? {
            1 => runs::encode::<1>(self.bytes, limit, output).then_some(Coding::Runs8),
            2 => runs::encode::<2>(self.bytes, limit, output).then_some(Coding::Runs16),
            _ => runs::encode::<4>(self.bytes, limit, output).then_some(Coding::Runs32),
        };
        match options.method {
            Method::Numbers
                if numbers::encode(cpu, options.layout, self.bytes, output).is_some() =>
            {
                let (len, mut runs) = (output.len() - HEAD_BYTES, Vec::new());
                let is_worth_a_try = len < FEW_BYTES.min(self.bytes.len());
                let shorter = is_worth_a_try.then(|| as_runs(len, &mut runs)).flatten();
                shorter
                    .inspect(|_| drop(output.splice(HEAD_BYTES.., runs)))
                    .or(Some(Coding::Numbers))
            }
            Method::Numbers | Method::Ans => {
                match ans::encode(cpu, self.bytes, options.may_be_coarse(), output) {
                    Outcome::Coded => Some(Coding::Ans),
                    Outcome::Flat => None,
                    Outcome::Constant(byte) => {
                        runs::push([byte], self.bytes.len(), output);
                        Some(Coding::Runs8)
                    }
                }
            }
            Method::Rle | Method::Rle16 | Method::Rle32 => as_runs(self.bytes.len(), output),
        }
    }
}

impl Coded<'_> {
    /// The payload, if the check word is right.
    pub fn verified_payload(&self) -> Result<&[u8]> {
        let (checked, check) = self.bytes.split_at(self.bytes.len() - CHECK_BYTES);
        if check != check_word(checked, self.number, self.checksums) {
            return Err(Damage::Checksum.in_block(self.number));
        }
        Ok(&checked[HEAD_BYTES..])
    }

    /// `output` is as long as the head says.
    pub fn decode(&self, cpu: Cpu, output: &mut [u8]) -> Result<()> {
        let payload = self.verified_payload()?;
        let decoded = match self.head.coding {
            Coding::Stored => {
                payload.get(..output.len()).map(|content| output.copy_from_slice(content))
            }
            Coding::Ans => ans::decode(cpu, payload, output),
            Coding::Runs8 => runs::decode::<1>(payload, output),
            Coding::Runs16 => runs::decode::<2>(payload, output),
            Coding::Runs32 => runs::decode::<4>(payload, output),
            Coding::Numbers => numbers::decode(cpu, payload, output),
        };
        decoded.ok_or(Damage::Payload.in_block(self.number))
    }
}
