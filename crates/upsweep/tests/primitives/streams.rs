use std::io::{self, Read, Write};

use upsweep::{Device, Error, Method};

use crate::compress::{BLOCK, mixed};
use crate::harness::paths;

/// Gives a few bytes at a time, as a pipe does.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(70_001);
        self.0.read(&mut buffer[..len])
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("unplugged"))
    }
}

/// Several batches of 128 blocks, each block different.
fn long_input(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index / BLOCK + index / 1000 % 3) as u8).collect()
}

fn check(device: &Device, input: &[u8], method: Method) {
    let (mut file, mut back) = (Vec::new(), Vec::new());
    assert_eq!(
        device.compress_stream(Trickle(input), &mut file, method).unwrap(),
        file.len() as u64
    );
    assert!(
        file == Device::cpu().compress(input, method).unwrap(),
        "{} bytes on {device}",
        input.len()
    );
    assert_eq!(device.decompress_stream(Trickle(&file), &mut back).unwrap(), input.len() as u64);
    assert!(back == input, "{} bytes on {device}", input.len());
}

#[test]
fn a_stream_has_the_bytes_of_a_slice() {
    for path in paths::<u8>() {
        check(&path.device, &[], Method::Ans);
        check(&path.device, &mixed(), Method::Ans);
    }
    for len in [256 * BLOCK, 600 * BLOCK + 1] {
        check(&Device::cpu(), &long_input(len), Method::Rle);
    }
}

#[test]
fn after_damage_only_right_bytes_have_been_written() {
    let (device, input, mut back) = (Device::cpu(), long_input(600 * BLOCK), Vec::new());
    let mut file = device.compress(&input, Method::Rle).unwrap();
    let middle = file.len() / 2;
    file[middle] ^= 1;
    assert!(matches!(
        device.decompress_stream(&file[..], &mut back),
        Err(Error::Damaged { block: Some(290..310), .. })
    ));
    assert!(!back.is_empty() && input.starts_with(&back));
}

#[test]
fn a_failing_reader_or_writer_stops_an_endless_stream() {
    let (device, mut small) = (Device::cpu(), [0; 10_000]);
    let full = device.compress_stream(io::repeat(0), &mut small[..], Method::Rle);
    assert!(matches!(full, Err(Error::Write { kind: io::ErrorKind::WriteZero, .. })));
    let unplugged =
        device.compress_stream(io::repeat(0).take(40 << 20).chain(Broken), io::sink(), Method::Rle);
    assert_eq!(unplugged.unwrap_err().to_string(), "cannot read: unplugged");
}

#[test]
fn more_than_4_gib_goes_there_and_back() {
    struct Zeros(u64);
    impl Write for Zeros {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes
                .chunks(4096)
                .filter(|page| **page == [0; 4096][..page.len()])
                .map(|page| page.len() as u64)
                .sum::<u64>();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    // The first path is the CPU.
    for path in paths::<u64>().into_iter().take(1) {
        let (zeros, mut file, mut found) = (1 << 32, Vec::new(), Zeros(0));
        path.device
            .compress_stream(io::repeat(0).take(zeros).chain(&b"end"[..]), &mut file, Method::Rle)
            .unwrap();
        assert_eq!(
            (path.device.decompress_stream(&file[..], &mut found), found.0),
            (Ok(zeros + 3), zeros)
        );
        assert_eq!(
            path.device.decompress_range(io::Cursor::new(file), zeros - 1..zeros + 3).unwrap(),
            b"\0end"
        );
    }
}
