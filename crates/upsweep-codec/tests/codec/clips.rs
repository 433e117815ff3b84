use std::io::Cursor;

use upsweep_codec::{
    ClipReader, ClipWriter, Device, Encoder, Format, Interlacing, Layout, Mastering, Matrix,
    Preset, Primaries, Range, Rate, Ratio, Siting, Stream, Transfer, Tune,
};

use crate::harness::{decode_everywhere, encode};
use crate::pictures::{LAYOUTS, patchwork, samples};

/// Its frames differ in length.
fn clip(count: u32) -> (Vec<u8>, Vec<Vec<u8>>) {
    let frame = patchwork(Format::new(60, 40, Layout::Yuv420));
    let stream = Stream::new(frame.format(), Preset::Fast).unwrap();
    let (mut encoder, mut writer) =
        (Encoder::new(&Device::cpu(), &stream), ClipWriter::new(Vec::new(), &stream).unwrap());
    let frames: Vec<_> = (0..count)
        .map(|number| encoder.encode(&frame, Rate::Quality(1 + number * 37 % 100)).unwrap())
        .collect();
    frames.iter().for_each(|coded| writer.write(coded).unwrap());
    (writer.finish().unwrap(), frames)
}

fn read_all(file: &[u8]) -> upsweep_codec::Result<(Vec<Vec<u8>>, bool)> {
    let (mut reader, mut frames) = (ClipReader::new(file)?, Vec::new());
    while let Some(frame) = reader.read()? {
        assert_eq!(frame.number as usize, frames.len());
        frames.push(frame.coded);
    }
    Ok((frames, reader.is_complete()))
}

#[test]
fn all_about_a_stream_is_kept() {
    for layout in LAYOUTS {
        let mut format = Format::new(16384, 1, layout).with_depth(12);
        (format.colour.range, format.colour.siting, format.colour.matrix) =
            (Range::Full, Siting::TopLeft, Matrix::BT2020);
        (format.colour.transfer, format.colour.primaries) = (Transfer::PQ, Primaries::P3);
        (format.aspect, format.interlacing) = (Ratio(40, 33), Interlacing::BottomFirst);
        let stream = Stream::new(format, Preset::Best)
            .unwrap()
            .with_frame_rate(Ratio(120_000, 1001))
            .with_tiles_per_packet(5)
            .unwrap();
        for stream in [stream, stream.with_tune(Tune::Psnr), stream.with_tune(Tune::Visual)] {
            assert_eq!(Stream::from_bytes(&stream.to_bytes()), Ok(stream));
        }
    }
}

fn mastering() -> Mastering {
    let mut mastering = Mastering::default();
    mastering.primaries = [[34_000, 16_000], [13_250, 34_500], [7500, 3000]];
    mastering.white_point = [15_635, 16_450];
    (mastering.max_luminance, mastering.min_luminance) = (10_000_000, 50);
    (mastering.max_content_light, mastering.max_frame_average_light) = (1000, 400);
    mastering
}

#[test]
fn a_file_keeps_its_mastering_metadata_and_checks_it() {
    let frame = patchwork(Format::new(60, 40, Layout::Yuv420).with_depth(10));
    let stream = Stream::new(frame.format(), Preset::Fast).unwrap().with_mastering(mastering());
    let frames = [10, 50, 90].map(|quality| encode(&stream, &frame, Rate::Quality(quality)));
    let mut writer = ClipWriter::new(Vec::new(), &stream).unwrap();
    frames.iter().for_each(|coded| writer.write(coded).unwrap());
    let file = writer.finish().unwrap();
    let mut reader = ClipReader::new(Cursor::new(&file)).unwrap();
    assert_eq!((reader.stream().version(), reader.stream().mastering()), (2, Some(mastering())));
    for number in [2, 0, 1] {
        reader.seek(number).unwrap();
        assert_eq!(reader.read().unwrap().unwrap().coded, frames[number as usize]);
    }
    for at in Stream::LEN..stream.to_vec().len() {
        let mut changed = file.clone();
        changed[at] ^= 1;
        assert!(read_all(&changed).unwrap_err().to_string().contains("header"));
        assert!(read_all(&file[..at]).unwrap_err().to_string().contains("truncated"));
    }
}

#[test]
fn a_file_cut_anywhere_gives_its_complete_frames() {
    let (file, frames) = clip(3);
    assert_eq!(read_all(&file).unwrap(), (frames.clone(), true));
    let mut end = Stream::LEN;
    let ends: Vec<_> = frames
        .iter()
        .map(|coded| {
            end += ClipWriter::FRAME_OVERHEAD + coded.len();
            end
        })
        .collect();
    for len in Stream::LEN..file.len() {
        let complete = ends.iter().filter(|&&end| end <= len).count();
        assert_eq!(
            read_all(&file[..len]).unwrap(),
            (frames[..complete].to_vec(), false),
            "at {len}"
        );
    }
    assert!(
        read_all(&[&file[..], &file].concat()).unwrap_err().to_string().contains("follows the end")
    );
}

#[test]
fn a_damaged_head_loses_only_its_own_frame() {
    let (mut file, mut frames) = clip(4);
    file[Stream::LEN + ClipWriter::FRAME_OVERHEAD + frames[0].len() + 11] = 0x7f;
    frames[1].clear();
    assert_eq!(read_all(&file).unwrap(), (frames, true));
}

#[test]
fn a_hole_in_the_file_loses_only_the_frames_that_it_touches() {
    let (mut file, frames) = clip(9);
    let start = |number: usize| {
        Stream::LEN
            + frames[..number]
                .iter()
                .map(|coded| ClipWriter::FRAME_OVERHEAD + coded.len())
                .sum::<usize>()
    };
    file.drain(start(2) + 30..start(5) + 3);
    let (found, complete) = read_all(&file).unwrap();
    assert!(complete && found.len() == 9 && found[..2] == frames[..2] && found[6..] == frames[6..]);
}

#[test]
fn seeking_finds_every_frame_with_or_without_the_end() {
    let (file, frames) = clip(40);
    for (file, count) in [(&file[..], 40), (&file[..file.len() - 30], 39)] {
        let mut after_a_prefix = Cursor::new([b"abc", file].concat());
        after_a_prefix.set_position(3);
        let mut reader = ClipReader::new(after_a_prefix).unwrap();
        for number in (0..43).map(|turn| turn * 17 % 43) {
            reader.seek(number).unwrap();
            let found = reader.read().unwrap().map(|frame| (frame.number, frame.coded));
            assert_eq!(found, (number < count).then(|| (number, frames[number as usize].clone())));
        }
    }
}

/// Each file has a lossy frame and then a lossless one of the same picture.
#[test]
fn files_of_version_1_decode_as_they_always_did() {
    let files: [(&[u8], u32); 2] = [
        (include_bytes!("../data/v1-fast.ups"), 3_035_201_897),
        (include_bytes!("../data/v1-best.ups"), 2_598_846_189),
    ];
    for (file, lossy_checksum) in files {
        let (stream, (frames, complete)) =
            (Stream::from_bytes(file).unwrap(), read_all(file).unwrap());
        let [lossy, lossless] =
            [0, 1].map(|number| decode_everywhere(&stream, &frames[number]).frame);
        assert!(complete && lossless == patchwork(stream.format()));
        assert_eq!(samples(&lossy, 0), crate::reference::decode(file, &frames[0])[0]);
        assert_eq!(crc32fast::hash(lossy.bytes()), lossy_checksum);
    }
}

/// One is an intra frame with mastering metadata. The other has screen tiles, vectors and skipped packets.
#[test]
fn files_of_version_2_decode_as_they_always_did() {
    let files: [(&[u8], u32); 2] = [
        (include_bytes!("../data/v2-best.ups"), 1_306_146_717),
        (include_bytes!("../data/v2-inter.ups"), 184_194_028),
    ];
    for (file, checksum) in files {
        let (stream, (frames, complete)) =
            (Stream::from_bytes(file).unwrap(), read_all(file).unwrap());
        let decoded = crate::harness::agreed(stream, |device| {
            let mut decoder = upsweep_codec::Decoder::new(device, &stream);
            Vec::from_iter(frames.iter().map(|coded| decoder.decode(coded).unwrap().frame))
        });
        let mut reference = crate::reference::Decoder::new(file);
        assert!(
            complete
                && frames
                    .iter()
                    .zip(&decoded)
                    .all(|(coded, own)| reference.decode(coded)[0] == samples(own, 0))
        );
        assert_eq!(
            crc32fast::hash(&Vec::from_iter(decoded.iter().map(|own| own.bytes())).concat()),
            checksum
        );
    }
}

#[test]
fn the_tables_of_version_2_are_unchanged() {
    use crate::visual_tables::{ADAPTATIONS, ENDS, FIRST_TOKENS, QUANTISATION_MATRICES, WEIGHTS};
    let tables = (
        QUANTISATION_MATRICES,
        WEIGHTS,
        FIRST_TOKENS,
        ENDS,
        ADAPTATIONS,
        crate::screen_tables::PROBABILITIES,
    );
    assert_eq!(crc32fast::hash(format!("{tables:?}").as_bytes()), 3_940_795_889);
}

/// The stored files meet only some entries.
#[test]
fn the_tables_of_version_1_are_unchanged() {
    use crate::tables::{ENDS, FIRST_TOKENS, SIZES, TOKENS, WEIGHTS};
    assert_eq!(
        crc32fast::hash(format!("{:?}", (WEIGHTS, TOKENS, FIRST_TOKENS, ENDS, SIZES)).as_bytes()),
        1_364_546_899
    );
}

#[test]
fn a_huge_frame_of_which_almost_nothing_is_there_is_refused() {
    let stream =
        Stream::new(Format::new(16384, 16384, Layout::Rgba).with_depth(16), Preset::Fast).unwrap();
    for coded in [&[][..], &vec![7; stream.min_coded_len()]] {
        let refusal = upsweep_codec::Decoder::new(&upsweep::Device::cpu(), &stream)
            .decode(coded)
            .unwrap_err();
        assert!(refusal.to_string().contains("almost nothing"), "{refusal}");
    }
    let frame = upsweep_codec::Frame::zeroed(Format::new(4100, 4100, Layout::Grey)).unwrap();
    let stream = Stream::new(frame.format(), Preset::Fast).unwrap();
    let coded = crate::harness::encode(&stream, &frame, Rate::Quality(1));
    assert_eq!(stream.check_enough_of(&coded[..coded.len() / 2]), Ok(()));
}

#[test]
fn tall_untagged_yuv_is_shown_by_bt709_unless_it_came_from_a_picture() {
    use upsweep_codec::{Matrix, Range, Siting};

    let shown = |format| Stream::new(format, Preset::Fast).unwrap().format_to_show().colour.matrix;
    let mut format = Format::new(1280, 720, Layout::Yuv420);
    assert_eq!(shown(format), Matrix::BT709);
    (format.colour.range, format.colour.siting) = (Range::Full, Siting::Centre);
    assert_eq!(shown(format), Matrix::UNSPECIFIED);
}
