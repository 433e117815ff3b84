//! Compression and tiled run lengths, recorded into the caller's encoder.

use upsweep::{
    Compress, Damage, Decompress, Device, Error, Gpu, Len, Method, Report, Sample, Slice,
    TiledRleDecode, TiledRleEncode, max_compressed_len,
};

use crate::compress::mixed;
use crate::compress_numbers::small_arrays;
use crate::damaged::small_files;
use crate::harness::for_all_types;
use crate::harness::on_gpu::gpus;
use crate::inputs::{Number, Pattern};
use crate::recording::{CAPACITY, Placed, SLICE_LEN, record_many, submit};
use crate::tiled::tiled_runs;

fn words(bytes: &[u8]) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(bytes)
}

#[test]
fn there_and_back_from_any_byte() {
    for (method, pattern) in [
        (Method::Ans, Pattern::Awkward),
        (Method::Ans, Pattern::AnyBits),
        (Method::Rle16, Pattern::Runs),
    ] {
        let build = |gpu: &Gpu| {
            let compress = Compress::builder().options(method).capacity(CAPACITY);
            Ok((compress.build(gpu)?, Decompress::builder().capacity(CAPACITY).build(gpu)?))
        };
        record_many(build, |(compress, decompress), turn| {
            let (input, data) = turn.input::<u8>(pattern);
            let (file, size, back) = (
                turn.output(max_compressed_len(CAPACITY) / 4),
                turn.output(1),
                turn.output(SLICE_LEN),
            );
            let report = turn.gpu.upload(&[u32::MAX; 2]).unwrap();
            compress
                .record(turn.encoder, input.slice(), file.slice(), size.slice(), turn.len)
                .unwrap();
            decompress
                .record(turn.encoder, file.slice(), back.slice(), &report, Len::OnGpu(size.slice()))
                .unwrap();
            Box::new(move |path| {
                let expected = words(&Device::cpu().compress(&data, method).unwrap());
                file.expect(path, &expected);
                size.expect(path, &[expected.len() as u32]);
                back.expect(path, &data);
                assert_eq!(
                    path.gpu.as_ref().unwrap().download::<Report>(&report).unwrap()[0].result(),
                    Ok(data.len())
                );
            })
        });
    }
}

#[test]
fn numbers_there_and_back_from_any_byte() {
    let (path, gpu) = gpus().next().unwrap();
    for ((data, options), shift) in small_arrays().into_iter().zip([1, 3, 2, 0]) {
        let compress =
            Compress::builder().options(options).capacity(data.len()).build(gpu).unwrap();
        let expected = words(&Device::cpu().compress(&data, options).unwrap());
        let (input, size) = (Placed::new(gpu, shift, &data), Placed::blank(gpu, 0, 1));
        let file = Placed::blank(gpu, 1, max_compressed_len(data.len()) / 4);
        let builder = Decompress::builder().capacity(data.len());
        for (decompress, can) in [
            (builder.clone().only(Method::Ans), false),
            (builder.clone().only(options), true),
            (builder, true),
        ] {
            let (back, report) =
                (Placed::blank(gpu, shift, data.len()), gpu.upload(&[Report::default()]).unwrap());
            let decompress = decompress.build(gpu).unwrap();
            submit(gpu, |encoder| {
                compress.record(encoder, input.slice(), file.slice(), size.slice(), Len::All)?;
                decompress.record(
                    encoder,
                    file.slice(),
                    back.slice(),
                    &report,
                    Len::OnGpu(size.slice()),
                )
            });
            file.expect(path, &expected);
            match gpu.download::<Report>(&report).unwrap()[0].result() {
                Ok(_) if can => back.expect(path, &data),
                result => assert!(
                    !can && matches!(result, Err(Error::Invalid { setting: "only", .. })),
                    "{result:?}"
                ),
            }
        }
    }
}

#[test]
fn a_length_on_the_gpu_takes_only_some_of_the_blocks() {
    let data = mixed();
    // On the first path, every dispatch that can be indirect is.
    let (path, gpu) = gpus().next().unwrap();
    let compress = Compress::builder().capacity(data.len()).build(gpu).unwrap();
    let decompress = Decompress::builder().capacity(data.len()).build(gpu).unwrap();
    for len in [data.len(), 0, 1, 1 << 17, (1 << 17) + 1] {
        let (input, given) = (Placed::new(gpu, 1, &data), gpu.upload(&[len as u32]).unwrap());
        let (file, size) =
            (Placed::blank(gpu, 1, max_compressed_len(data.len()) / 4), Placed::blank(gpu, 0, 1));
        let (back, report) =
            (Placed::blank(gpu, 3, data.len()), gpu.upload(&[Report::default()]).unwrap());
        submit(gpu, |encoder| {
            compress.record(
                encoder,
                input.slice(),
                file.slice(),
                size.slice(),
                Len::OnGpu(Slice::new(&given)),
            )?;
            decompress.record(
                encoder,
                file.slice(),
                back.slice(),
                &report,
                Len::OnGpu(size.slice()),
            )
        });
        file.expect(path, &words(&Device::cpu().compress(&data[..len], Method::Ans).unwrap()));
        back.expect(path, &data[..len]);
    }
}

#[test]
fn many_buffers_of_many_blocks() {
    let data = mixed();
    let (len, capacity) = (data.len() as u32, 300_000);
    let ranges = [[3, 1000], [1003, 0], [1003, capacity + 5], [len - 70_001, u32::MAX]];
    let parts =
        [3..1003, 1003..1003, 1003..1003 + capacity as usize, data.len() - 70_001..data.len()];
    let expected =
        parts.clone().map(|part| words(&Device::cpu().compress(&data[part], Method::Ans).unwrap()));
    // The shrunken bindings are too small for this.
    for (path, gpu) in gpus().take(3) {
        let compress =
            Compress::builder().capacity(capacity as usize).buffers(5).build(gpu).unwrap();
        let decompress =
            Decompress::builder().capacity(capacity as usize).buffers(5).build(gpu).unwrap();
        let (input, ranges) = (Placed::new(gpu, 1, &data), gpu.upload(&ranges).unwrap());
        let (output, files) = (
            Placed::blank(gpu, 1, max_compressed_len(capacity as usize)),
            gpu.upload(&[[0_u32; 2]; 4]).unwrap(),
        );
        let (back, reports) = (
            gpu.upload(&vec![0_u8; data.len()]).unwrap(),
            gpu.upload(&[Report::default(); 4]).unwrap(),
        );
        submit(gpu, |encoder| {
            compress.record_many(encoder, input.slice(), &ranges, output.slice(), &files)?;
            decompress.record_many(encoder, output.slice(), &files, &back, &ranges, &reports)
        });
        output.expect(path, &expected.concat());
        let (back, reports) =
            (gpu.download::<u8>(&back).unwrap(), gpu.download::<Report>(&reports).unwrap());
        for (part, report) in parts.clone().into_iter().zip(reports) {
            assert_eq!(report.result(), Ok(part.len()));
            path.assert_same(&back[part.clone()], &data[part], "a buffer");
        }
    }
}

#[test]
fn every_fault_is_reported_and_touches_nothing_else() {
    let (file, content) = small_files(true).remove(0);
    let file = words(&file);
    let flipped = (0..file.len()).map(|at| {
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at * 7 % 32);
        flipped
    });
    let cut = (0..file.len()).map(|len| file[..len].to_vec());
    let newer = [&file[..2], &[3], &file[3..]].concat();
    let cases: Vec<_> = flipped.chain(cut).chain([newer, file.clone(), file.clone()]).collect();
    let count = cases.len();
    let files: Vec<_> = cases
        .iter()
        .scan(0, |end, case| {
            Some([std::mem::replace(end, *end + case.len() as u32), case.len() as u32])
        })
        .collect();
    let mut ranges = vec![[0, content.len() as u32]; count];
    ranges[count - 2][1] -= 1;

    for (path, gpu) in gpus().take(3) {
        let decompress = Decompress::builder().capacity(1000).buffers(count).build(gpu).unwrap();
        let (input, files, ranges) = (
            gpu.upload(&cases.concat()).unwrap(),
            gpu.upload(&files).unwrap(),
            gpu.upload(&ranges).unwrap(),
        );
        let (output, reports) =
            (Placed::blank(gpu, 1, 1000), gpu.upload(&vec![Report::default(); count]).unwrap());
        submit(gpu, |encoder| {
            decompress.record_many(encoder, &input, &files, output.slice(), &ranges, &reports)
        });
        output.expect(path, &content);

        let mut results: Vec<_> =
            gpu.download::<Report>(&reports).unwrap().into_iter().map(Report::result).collect();
        assert_eq!(results.pop(), Some(Ok(content.len())));
        assert!(matches!(results.pop(), Some(Err(Error::Invalid { setting: "output", .. }))));
        assert!(matches!(
            results.pop(),
            Some(Err(Error::Damaged { damage: Damage::Newer { version: 3, .. }, .. }))
        ));
        assert!(
            results.iter().all(|result| matches!(result, Err(Error::Damaged { .. }))),
            "{results:?}"
        );
        assert!(matches!(results[0], Err(Error::Damaged { damage: Damage::Foreign, .. })));
        assert!(matches!(
            results[20],
            Err(Error::Damaged { damage: Damage::Checksum, block: Some(0), .. })
        ));
    }
}

#[test]
fn tiled_runs_there_and_back() {
    fn test<T: Number + Sample>() {
        const BLOCK_SIZE: usize = 1000;
        let build = |gpu: &Gpu| {
            let encode = TiledRleEncode::<T>::builder(BLOCK_SIZE).capacity(CAPACITY);
            Ok((encode.build(gpu)?, TiledRleDecode::<T>::builder(BLOCK_SIZE).build(gpu)?))
        };
        record_many(build, |(encode, decode), turn| {
            let ((input, data), pairs, back) =
                (turn.input::<T>(Pattern::Runs), turn.output(2 * CAPACITY), turn.output(CAPACITY));
            let tiles = if matches!(turn.len, Len::OnGpu(_)) { CAPACITY } else { data.len() }
                .div_ceil(BLOCK_SIZE);
            let (sizes, offsets) = (turn.output(tiles), turn.output(tiles + 1));
            encode
                .record(
                    turn.encoder,
                    input.slice(),
                    sizes.slice(),
                    offsets.slice(),
                    pairs.slice(),
                    turn.len,
                )
                .unwrap();
            decode
                .record(turn.encoder, offsets.slice(), pairs.slice(), back.slice(), turn.len)
                .unwrap();
            Box::new(move |path| {
                let (mut ends, words) = tiled_runs(&data, BLOCK_SIZE);
                ends.resize(tiles + 1, words.len());
                offsets.expect(path, &ends.iter().map(|&end| end as u32).collect::<Vec<_>>());
                sizes.expect(
                    path,
                    &ends.windows(2).map(|ends| (ends[1] - ends[0]) as u32).collect::<Vec<_>>(),
                );
                pairs.expect(path, &words);
                back.expect(path, &data);
            })
        });
    }
    for_all_types!(test: u8 u16 u32);
}

#[test]
fn tiled_runs_stay_within_their_slices() {
    for (path, gpu) in gpus() {
        let encode = TiledRleEncode::<u32>::builder(4).capacity(4).build(gpu).unwrap();
        let decode = TiledRleDecode::<u32>::builder(4).build(gpu).unwrap();
        let input = gpu.upload(&[1_u32, 2, 3, 4]).unwrap();
        let [sizes, offsets, pairs, output] = [1, 2, 5, 3].map(|len| Placed::blank(gpu, 1, len));
        let [wild_offsets, wild_pairs] =
            [0, 9].map(|first| gpu.upload(&[first, u32::MAX]).unwrap());
        submit(gpu, |encoder| {
            encode.record(
                encoder,
                &input,
                sizes.slice(),
                offsets.slice(),
                pairs.slice(),
                Len::All,
            )?;
            decode.record(encoder, &wild_offsets, &wild_pairs, output.slice(), Len::All)
        });
        sizes.expect(path, &[8]);
        offsets.expect(path, &[0, 8]);
        pairs.expect(path, &[1, 1, 2, 1]);
        output.expect(path, &[9, 9, 9]);
    }
}
