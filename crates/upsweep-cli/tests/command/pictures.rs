use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, ExtendedColorType, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgb,
    RgbImage, RgbaImage,
};

use crate::sandbox::{DEVICES, Sandbox};
use crate::tiff_files::{Page, tiff};

fn textured() -> RgbImage {
    RgbImage::from_fn(64, 48, |x, y| Rgb([(x * y) as u8, (x * 37) as u8, (y * 91) as u8]))
}

#[test]
fn grey_alpha_and_deep_samples_come_as_they_are() {
    let folder = Sandbox::new();
    let bytes = vec![1, 2, 3, 0, 250, 251, 252, 253];
    for (name, format) in [("a.png", ImageFormat::Png), ("misnamed.jpg", ImageFormat::Png)] {
        let (grey, alpha) =
            (GrayImage::from_raw(4, 2, bytes.clone()), RgbaImage::from_raw(1, 2, bytes.clone()));
        for picture in [DynamicImage::from(grey.unwrap()), alpha.unwrap().into()] {
            picture.save_with_format(folder.path(name), format).unwrap();
            assert_eq!(folder.samples::<u8>(name, "|u1"), bytes);
        }
        let deep = ImageBuffer::<Luma<u16>, _>::from_raw(3, 1, vec![1, 258, 65_535]).unwrap();
        deep.save_with_format(folder.path(name), format).unwrap();
        assert_eq!(folder.samples::<u16>(name, "<u2"), [1, 258, 65_535]);
    }
}

#[test]
fn a_palette_is_looked_up() {
    let (folder, mut file) = (Sandbox::new(), Vec::new());
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(vec![1, 2, 3, 40, 50, 60]);
    encoder.write_header().unwrap().write_image_data(&[1, 0]).unwrap();
    folder.write("a.png", file);
    assert_eq!(folder.samples::<u8>("a.png", "|u1"), [40, 50, 60, 1, 2, 3]);
}

#[test]
fn a_jpeg_is_turned_as_its_exif_says() {
    let (folder, mut file) = (Sandbox::new(), Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut file, 100);
    let quarter_turn_clockwise = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    encoder.set_exif_metadata(quarter_turn_clockwise.to_vec()).unwrap();
    let bright_on_the_left = GrayImage::from_fn(16, 8, |x, _| Luma([if x < 8 { 200 } else { 0 }]));
    encoder.write_image(&bright_on_the_left, 16, 8, ExtendedColorType::L8).unwrap();
    folder.write("a.JPG", file);
    assert_eq!(folder.samples::<u8>("a.JPG", "|u1"), [[200; 64], [0; 64]].as_flattened());
}

#[test]
fn channels_are_counted_apart_and_plotted() {
    let (folder, picture) = (Sandbox::new(), textured());
    picture.save(folder.path("a.png")).unwrap();
    let mut expected = vec![0; 3 * 256];
    for (index, &sample) in picture.iter().enumerate() {
        expected[index % 3 * 256 + usize::from(sample)] += 1;
    }
    for device in DEVICES {
        folder.run(&format!(
            "--device {device} histogram a.png --per-channel -o out.npy --plot plot.png"
        ));
        assert_eq!(folder.load::<u64>("out.npy", "<u8"), expected);
        let plot = image::open(folder.path("plot.png")).unwrap().into_rgb8();
        let shows = |channel: usize| {
            plot.pixels().any(|Rgb(colour)| {
                colour[channel] / 2 > colour[(channel + 2) % 3].min(colour[(channel + 1) % 3])
            })
        };
        assert!((0..3).all(shows));
    }
}

#[test]
fn a_truncated_picture_is_refused() {
    let folder = Sandbox::new();
    for name in ["a.png", "a.jpg", "a.tif", "a.bmp", "a.webp", "a.gif", "a.ppm"] {
        match name {
            "a.tif" => folder.write(name, tiff(&[Page::new([48, 64, 3], 8, textured().as_raw())])),
            _ => textured().save(folder.path(name)).unwrap(),
        }
        let whole = folder.read(name);
        folder.write(name, &whole[..whole.len() * 3 / 4]);
        folder.fails(&format!("histogram {name} -o out.npy"), &[name, "cannot read the picture"]);
    }
}

#[test]
fn the_demo_checks_every_capability() {
    let folder = Sandbox::new();
    textured().save(folder.path("a.png")).unwrap();
    for line in ["--device cpu demo", "--device gpu demo a.png"] {
        let table = folder.run(line);
        assert!(
            table.lines().skip(2).all(|row| row.contains(" ok ")) && table.contains("argsort"),
            "{table}"
        );
    }
}
