//! The kinds of TIFF that microscopes, maps and scanners write.

use std::io::Cursor;

use bytemuck::cast_slice;
use oxiarc_tiff::{ColorType, Compression, Encoder, ImageSpec, Layout};

use crate::sandbox::Sandbox;
use crate::tiff_files::*;

#[track_caller]
fn samples<T: bytemuck::Pod>(page: Page, descr: &str) -> Vec<T> {
    let sandbox = Sandbox::new();
    sandbox.write("a.tif", tiff(&[page]));
    sandbox.samples("a.tif", descr)
}

#[test]
fn bigtiff_and_both_byte_orders() {
    let sandbox = Sandbox::new();
    for (is_big, is_big_endian) in [(false, true), (true, false), (true, true)] {
        let bytes = [1_u16, 258, 65_535].map(if is_big_endian {
            u16::to_be_bytes
        } else {
            u16::to_le_bytes
        });
        sandbox.write(
            "a.tif",
            file_of(&[Page::new([1, 3, 1], 16, bytes.as_flattened())], is_big, is_big_endian),
        );
        assert_eq!(sandbox.samples::<u16>("a.tif", "<u2"), [1, 258, 65_535]);
    }
}

#[test]
fn samples_of_every_depth_keep_their_values() {
    for bits in [10, 12, 14] {
        let values = [0, 1, 1 << (bits - 1), (1 << bits) - 1];
        let packed = values.iter().fold(0_u64, |all, &value| all << bits | u64::from(value))
            << (64 - 4 * bits);
        let page = Page::new([1, 4, 1], bits, &packed.to_be_bytes()[..bits as usize / 2]);
        assert_eq!(samples::<u16>(page, "<u2"), values);
    }
    assert_eq!(samples::<u8>(Page::new([1, 3, 1], 4, [0x1f, 0x70]), "|u1"), [1, 15, 7]);
    assert_eq!(samples::<u8>(Page::new([1, 3, 1], 1, [0b1010_0000]), "|u1"), [255, 0, 255]);
    assert_eq!(samples::<u32>(Page::new([1, 1, 1], 24, [1, 2, 3]), "<u4"), [0x03_0201]);
    let wide = [1_u32, 70_000, u32::MAX];
    assert_eq!(samples::<u32>(Page::new([1, 1, 3], 32, cast_slice(&wide)), "<u4"), wide);
    let halves =
        Page::new([1, 2, 1], 16, cast_slice(&[0x3c00_u16, 0xc100])).with(SAMPLE_FORMAT, &[3]);
    assert_eq!(samples::<u16>(halves, "<f2"), [0x3c00, 0xc100]);
}

#[test]
fn only_unsigned_samples_that_are_white_at_0_are_inverted() {
    let floats = Page::new([1, 2, 1], 32, cast_slice(&[0.25_f32, 300.0])).with(SAMPLE_FORMAT, &[3]);
    assert_eq!(samples::<f32>(floats.with(PHOTOMETRIC, &[0]), "<f4"), [0.25, 300.0]);
    let with_alpha =
        Page::new([1, 2, 2], 8, [0, 9, 200, 10]).with(PHOTOMETRIC, &[0]).with(EXTRA, &[2]);
    assert_eq!(samples::<u8>(with_alpha, "|u1"), [255, 9, 55, 10]);
}

#[test]
fn every_band_is_kept() {
    let all: Vec<u8> = (0..60).collect();
    for (bands, photometric, extra) in
        [(2, 1, &[2][..]), (3, 1, &[0; 2]), (4, 2, &[0]), (5, 2, &[2, 0]), (6, 1, &[0; 5])]
    {
        let page = Page::new([1, 60 / bands, bands], 8, &all).with(PHOTOMETRIC, &[photometric]);
        assert_eq!(samples::<u8>(page.with(EXTRA, extra), "|u1"), all);
    }
}

#[test]
fn other_colour_spaces_become_rgb() {
    let map =
        [[10, 20, 30, 40], [1, 2, 3, 4], [255, 0, 0, 9]].map(|it| it.map(|level| level * 257));
    let indexed = Page::new([1, 2, 1], 2, [0b1100_0000])
        .with(PHOTOMETRIC, &[3])
        .with(PALETTE, map.as_flattened());
    assert_eq!(samples::<u8>(indexed, "|u1"), [40, 4, 9, 10, 1, 255]);
    let inks = Page::new([1, 1, 4], 8, [255, 0, 55, 0]).with(PHOTOMETRIC, &[5]);
    assert_eq!(samples::<u8>(inks, "|u1"), [0, 255, 200]);
}

#[test]
fn planar_tiles_that_overhang_or_are_left_out() {
    let mut page = Page::new([2, 17, 3], 8, [])
        .with(PLANAR, &[2])
        .with(TILE_WIDTH, &[16])
        .with(TILE_HEIGHT, &[16]);
    page.chunks =
        (1..=6).map(|tile| if tile == 4 { Vec::new() } else { vec![tile; 256] }).collect();
    let row = [[1, 3, 5].repeat(16), vec![2, 0, 6]].concat();
    assert_eq!(samples::<u8>(page, "|u1"), row.repeat(2));
}

/// The library's own encoder writes these, so they show that each codec is switched on.
#[test]
fn every_compression() {
    let (sandbox, ramp) = (
        Sandbox::new(),
        (0..32 * 32 * 3).map(|at| (at / 96 * 4 + at % 3 * 40) as u8).collect::<Vec<_>>(),
    );
    let read = |spec: ImageSpec, samples: &[u8]| {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = Encoder::new(&mut file).unwrap();
        encoder.write_image(&spec, samples).unwrap();
        encoder.finish().unwrap();
        sandbox.write("a.tif", file.into_inner());
        sandbox.samples::<u8>("a.tif", "|u1")
    };
    let (level, tiles) = (3, Layout::Tiles { width: 16, length: 16 });
    for compression in [
        Compression::Lzw,
        Compression::Deflate { level },
        Compression::Zstd { level: 3 },
        Compression::Lzma { preset: level },
    ] {
        let spec = ImageSpec::new(32, 32, ColorType::Rgb(8)).with_compression(compression);
        assert_eq!(read(spec.with_layout(tiles), &ramp), ramp);
    }
    let bits: Vec<u8> = (0..32 * 32).map(|at| u8::from(at % 7 < 3)).collect();
    let fax = Compression::CcittGroup3 { two_dimensional: true, byte_align_eol: false };
    let found = read(ImageSpec::new(32, 32, ColorType::Gray(1)).with_compression(fax), &bits);
    assert!(found.iter().zip(bits).all(|(&found, bit)| found == 255 * bit));
}

#[test]
fn a_jpeg_in_ycbcr_becomes_rgb() {
    let mut jpeg = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(16, 16, image::Rgb([200, 40, 90]))
        .write_to(&mut jpeg, image::ImageFormat::Jpeg)
        .unwrap();
    let page = Page::new([16, 16, 3], 8, jpeg.into_inner())
        .with(COMPRESSION, &[7])
        .with(PHOTOMETRIC, &[6]);
    let found = samples::<u8>(page.with(530, &[1, 1]), "|u1");
    assert!(
        found.iter().zip([200, 40, 90].repeat(256)).all(|(found, own)| found.abs_diff(own) <= 3),
        "{found:?}"
    );
}

#[test]
fn every_orientation_is_applied_to_every_type_and_page() {
    let expected = [
        [1, 2, 3, 4, 5, 6],
        [3, 2, 1, 6, 5, 4],
        [6, 5, 4, 3, 2, 1],
        [4, 5, 6, 1, 2, 3],
        [1, 4, 2, 5, 3, 6],
        [4, 1, 5, 2, 6, 3],
        [6, 3, 5, 2, 4, 1],
        [3, 6, 2, 5, 1, 4],
    ];
    for (orientation, expected) in (1..).zip(expected) {
        let page =
            Page::new([2, 3, 1], 32, cast_slice(&[1, 2, 3, 4, 5, 6])).with(SAMPLE_FORMAT, &[2]);
        assert_eq!(samples::<i32>(page.with(ORIENTATION, &[orientation]), "<i4"), expected);
    }
    let (sandbox, noise) = (
        Sandbox::new(),
        (0..40 * 60_u32).map(|at| ((at * at).wrapping_mul(0x9e37_79b9) >> 24) as u8),
    );
    let page = Page::new([40, 60, 1], 8, noise.collect::<Vec<_>>()).with(ORIENTATION, &[6]);
    sandbox.write("a.tif", tiff(&[page.clone(), page]));
    assert_eq!(
        sandbox.run("register a.tif --json").matches(r#""dy":0.0,"dx":0.0,"score":1.0"#).count(),
        2
    );
}

#[test]
fn an_imagej_stack_with_one_directory_has_all_its_pages() {
    let (sandbox, mut page) = (Sandbox::new(), Page::new([1, 2, 1], 16, [0, 1, 0, 2]));
    page.description = "ImageJ=1.54f\nimages=3\nslices=3\n".to_owned();
    let mut file = file_of(&[page], false, true);
    // The first page's samples move to the end, where the others follow them.
    let (entry, start) =
        (file.windows(4).position(|it| it == [1, 17, 0, 4]).unwrap(), file.len() as u32);
    file[entry + 8..][..4].copy_from_slice(&start.to_be_bytes());
    file.extend((1..=6_u16).flat_map(u16::to_be_bytes));
    sandbox.write("a.tif", &file);
    assert_eq!(sandbox.samples::<u16>("a.tif --pages all", "<u2"), [1, 2, 3, 4, 5, 6]);
    assert_eq!(sandbox.run("reduce a.tif --pages 2"), "11");
    sandbox.write("a.tif", &file[..file.len() - 1]);
    sandbox.fails("reduce a.tif --pages all", &["page 2", "truncated"]);
}

#[test]
fn what_cannot_be_read_is_named() {
    let (sandbox, page) = (Sandbox::new(), Page::new([2, 2, 1], 8, [0; 4]));
    for (page, words) in [
        (page.clone().with(COMPRESSION, &[34712]), "JPEG 2000"),
        (page.clone().with(COMPRESSION, &[34887]), "LERC"),
        (page.clone().with(BITS, &[64]).with(SAMPLE_FORMAT, &[6]), "complex"),
        (page.clone().with(BITS, &[24]).with(SAMPLE_FORMAT, &[3]), "floats of [24] bits"),
        (page.with(257, &[3]), "truncated"),
    ] {
        sandbox.write("a.tif", tiff(&[page]));
        sandbox.fails("reduce a.tif", &["a.tif", words]);
    }
}
