//! Thousands of damaged files through the GPU's own parser and decoders.

use upsweep::{Decompress, Device, Report};

use crate::damaged::small_files;
use crate::endurance::{damage, damaged_streams};
use crate::harness::on_gpu::gpus;
use crate::inputs::hash;
use crate::recording::submit;

const SLICE_LEN: usize = 4000;

/// With checksums nothing wrong may come out. Without, the GPU must make of a file what the CPU does.
#[test]
fn no_damaged_file_yields_wrong_bytes_unreported() {
    let (_, gpu) = gpus().next().unwrap();
    let count = damaged_streams(gpu);
    let plan = Decompress::builder().capacity(SLICE_LEN).buffers(count).build(gpu).unwrap();
    let originals =
        [true, false].map(|sums| small_files(sums).into_iter().map(move |it| (sums, it)));
    for ((checksums, (file, content)), kind) in originals.into_iter().flatten().zip(0..) {
        let damaged = |number| {
            let mut file = file.clone();
            damage(&mut file, |turn| hash(100_000 * kind + number, turn) as usize);
            file.truncate(file.len() / 4 * 4);
            file
        };
        let files: Vec<_> = (0..count as u64).map(damaged).collect();
        let words = files.iter().map(|file| file.len() as u32 / 4);
        let places: Vec<_> = words
            .scan(0, |end, words| Some([std::mem::replace(end, *end + words), words]))
            .collect();
        let ranges: Vec<_> =
            (0..count).map(|number| [(number * SLICE_LEN) as u32, SLICE_LEN as u32]).collect();
        let [input, places, ranges, output, reports] = [
            gpu.upload(&files.concat()),
            gpu.upload(&places),
            gpu.upload(&ranges),
            gpu.upload(&vec![0_u8; count * SLICE_LEN]),
            gpu.upload(&vec![Report::default(); count]),
        ]
        .map(Result::unwrap);
        submit(gpu, |encoder| {
            plan.record_many(encoder, &input, &places, &output, &ranges, &reports)
        });

        let (output, reports) = (gpu.download::<u8>(&output), gpu.download::<Report>(&reports));
        let (output, mut refused) = (output.unwrap(), 0);
        for (number, report) in reports.unwrap().into_iter().enumerate() {
            let found =
                report.result().ok().map(|len| output[number * SLICE_LEN..][..len].to_vec());
            assert!(found == Device::cpu().decompress(&files[number]).ok(), "{number} of {kind}");
            refused += usize::from(found.is_none());
            assert!(!checksums || found.is_none_or(|found| found == content), "{number} of {kind}");
        }
        assert!(refused > count / 2, "only {refused} of kind {kind}");
    }
}
