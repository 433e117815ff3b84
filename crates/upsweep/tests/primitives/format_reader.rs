//! A decoder written from `docs/format.md` alone, with plain loops. It panics on any fault.

pub fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| crc >> 1 ^ if crc & 1 == 1 { 0xedb8_8320 } else { 0 };
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))
}

pub struct Cursor<'a>(pub &'a [u8], pub usize);

impl<'a> Cursor<'a> {
    pub fn bytes(&mut self, len: usize) -> &'a [u8] {
        self.1 += len;
        &self.0[self.1 - len..self.1]
    }

    pub fn number(&mut self, bytes: usize) -> usize {
        self.bytes(bytes).iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn crc_since(&self, start: usize) -> usize {
        crc32(&self.0[start..self.1]) as usize
    }

    pub fn align(&mut self) {
        assert_eq!(self.number(self.1.wrapping_neg() % 4), 0);
    }
}

/// The content, and the coding of each block.
pub fn read(file: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let file = &mut Cursor(file, 0);
    assert_eq!(file.bytes(8), b"\x89UPZ\r\n\x1a\n");
    assert!((1..=2).contains(&file.number(2)));
    let (_method, checksums) = (file.number(1), file.number(1));
    assert_eq!(file.crc_since(0), file.number(4));

    let (mut content, mut codings, mut offsets) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let (start, words, coding, len) = (file.1, file.number(3), file.number(1), file.number(4));
        if coding == 0 {
            offsets
                .iter()
                .chain([&content.len()])
                .for_each(|&number| assert_eq!(file.number(8), number));
            assert_eq!((file.crc_since(start), file.1 + 4), (file.number(4), file.0.len()));
            return (content, codings);
        }
        let payload = &mut Cursor(file.bytes(4 * words), 0);
        assert_eq!((file.crc_since(start) * checksums) ^ offsets.len(), file.number(4));
        let block = match coding {
            1 => payload.bytes(len).to_vec(),
            2 => rans(payload, len),
            6 => crate::format_reader_numbers::numbers(payload, len),
            _ => runs(payload, 1 << (coding - 3)),
        };
        payload.align();
        assert_eq!(payload.1, 4 * words);
        content.extend(&block[..len]);
        codings.push(coding);
        offsets.push(start);
    }
}

fn runs(payload: &mut Cursor, width: usize) -> Vec<u8> {
    let mut block = Vec::new();
    while payload.1 < payload.0.len() {
        let value = payload.bytes(width);
        block.extend(value.repeat(1 + payload.number(if width == 4 { 4 } else { 4 - width })));
    }
    block
}

fn rans(payload: &mut Cursor, len: usize) -> Vec<u8> {
    let (present, mut slots) = (payload.bytes(32), Vec::new());
    for symbol in
        (0..=255_u8).filter(|symbol| present[usize::from(symbol / 8)] >> (symbol % 8) & 1 == 1)
    {
        let frequency = payload.number(2);
        slots.extend((0..frequency).map(|place| (symbol, frequency, place)));
    }
    assert_eq!(slots.len(), 4096);
    let sizes: Vec<_> = (0..len.div_ceil(16_384)).map(|_| payload.number(2)).collect();

    let mut block = Vec::new();
    for size in sizes {
        payload.align();
        let mut states: Vec<_> = (0..32).map(|_| payload.number(4)).collect();
        let mut halves: Vec<_> = (0..size).map(|_| payload.number(2)).collect();
        for _ in 0..(len - block.len()).min(16_384).div_ceil(128) {
            let mut row = [0; 128];
            for byte in 0..4 {
                for (lane, state) in states.iter_mut().enumerate().rev() {
                    let (symbol, frequency, place) = slots[*state % 4096];
                    row[4 * lane + byte] = symbol;
                    *state = frequency * (*state / 4096) + place;
                    if *state < 1 << 15 {
                        *state = *state << 16 | halves.pop().unwrap();
                    }
                }
            }
            block.extend(row);
        }
        assert!(halves.is_empty() && states == [1 << 15; 32]);
    }
    block
}
