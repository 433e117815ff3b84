//! Files of several pages or frames.

use bytemuck::cast_slice;
use image::codecs::gif::GifEncoder;
use image::{Rgba, RgbaImage};
use serde_json::Value;

use crate::codec::warns;
use crate::sandbox::Sandbox;
use crate::tiff_files::{Page, tiff};

fn levels(page: u32) -> Vec<u16> {
    (0..20 * 30_u32)
        .map(|at| ((at + 3 * page).pow(2).wrapping_mul(0x9e37_79b9) >> 16) as u16)
        .collect()
}

fn with_stack() -> (Sandbox, Vec<u16>) {
    let (sandbox, page) =
        (Sandbox::new(), |page| Page::new([20, 30, 1], 16, cast_slice(&levels(page))));
    let thumbnail = Page::new([1, 1, 1], 8, [0]).with(254, &[1]);
    sandbox.write("stack.tif", tiff(&[page(0), thumbnail, page(1), page(2)]));
    (sandbox, (0..3).flat_map(levels).collect())
}

fn shape(sandbox: &Sandbox, name: &str) -> String {
    let file = String::from_utf8_lossy(&sandbox.read(name)).replace(' ', "").replace(",)", ")");
    file.split(['(', ')']).nth(1).unwrap().to_owned()
}

#[test]
fn a_stack_is_coded_whole_and_comes_back() {
    let (sandbox, all) = with_stack();
    sandbox.run("encode --lossless stack.tif -o a.ups");
    sandbox.run("decode a.ups -o back.tif");
    assert_eq!(sandbox.samples::<u16>("back.tif --pages all", "<u2"), all);
    sandbox.run("decode a.ups --pages all -o back.npy");
    assert_eq!(
        (sandbox.load::<u16>("back.npy", "<u2"), shape(&sandbox, "back.npy")),
        (all, "3,20,30".into())
    );
    sandbox.run("decode a.ups --pages 1 -o one.npy");
    assert_eq!(sandbox.load::<u16>("one.npy", "<u2"), levels(1));

    sandbox.write(
        "uneven.tif",
        tiff(&[Page::new([1, 2, 1], 8, [1, 2]), Page::new([2, 1, 1], 8, [1, 2])]),
    );
    sandbox.fails("encode --lossless uneven.tif -o b.ups", &["page 1", "--pages N"]);
    sandbox.fails("reduce uneven.tif --pages all", &["page 1", "--pages N"]);
}

#[test]
fn every_other_command_warns_and_takes_the_flag() {
    let (sandbox, all) = with_stack();
    sandbox.write("part.tif", tiff(&[Page::new([1, 9, 1], 16, cast_slice(&levels(0)[36..45]))]));
    for command in [
        "reduce stack.tif",
        "scan stack.tif",
        "histogram stack.tif",
        "sort stack.tif",
        "unique stack.tif",
        "rle stack.tif",
        "select stack.tif --mask stack.tif",
        "correlate stack.tif part.tif",
        "match stack.tif part.tif",
        "register stack.tif stack.tif",
        "resize stack.tif --size 9x9 -o out.tif",
        "equalize stack.tif -o out.tif",
    ] {
        warns(&sandbox, command, "--pages");
        sandbox.run(&format!("{command} --pages 2"));
        sandbox.run(&format!("{command} --pages all"));
        sandbox.fails(&format!("{command} --pages 3"), &["no page 3"]);
    }
    assert_eq!(sandbox.samples::<u16>("stack.tif --pages 1", "<u2"), levels(1));

    sandbox.write("piped.tif", sandbox.bytes("resize - --pages all --size 30x20 -o - < stack.tif"));
    assert_eq!(sandbox.samples::<u16>("piped.tif --pages all", "<u2"), all);
    let found: Vec<Value> = serde_json::from_str(
        &sandbox.run("match stack.tif part.tif --pages all --json --scores s.npy"),
    )
    .unwrap();
    let places =
        found.iter().map(|it| ["page", "column", "row"].map(|name| it[name].as_u64().unwrap()));
    assert!(places.eq([[0, 6, 1], [1, 3, 1], [2, 0, 1]]), "{found:?}");
    assert_eq!(shape(&sandbox, "s.npy"), "3,20,22");
}

#[test]
fn the_frames_of_animations_are_pages() {
    let (sandbox, mut gif, mut apng) = (Sandbox::new(), Vec::new(), Vec::new());
    let frames =
        [10, 20].map(|red| image::Frame::new(RgbaImage::from_pixel(1, 1, Rgba([red, 0, 0, 255]))));
    GifEncoder::new(&mut gif).encode_frames(frames).unwrap();
    let mut encoder = png::Encoder::new(&mut apng, 1, 1);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    [10, 20].iter().for_each(|&grey| writer.write_image_data(&[grey]).unwrap());
    writer.finish().unwrap();
    for (name, file, expected) in [
        ("a.gif", &gif[..], &[10, 0, 0, 255, 20, 0, 0, 255][..]),
        ("a.png", &apng, &[10, 20]),
        ("a.pgm", b"P5 1 1 255\n\x0aP2 1 1 255 20\n", &[10, 20]),
    ] {
        sandbox.write(name, file);
        warns(&sandbox, &format!("reduce {name}"), "--pages");
        assert_eq!(sandbox.samples::<u8>(&format!("{name} --pages all"), "|u1"), expected);
    }
}

#[test]
fn a_stack_of_many_pages_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("a.tif", tiff(&vec![Page::new([1, 1, 1], 8, [1]); 5000]));
    assert_eq!(sandbox.run("reduce a.tif --pages all"), "5000");
}
