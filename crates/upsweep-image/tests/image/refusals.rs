use std::fmt::Debug;

use upsweep_image::*;

use crate::devices::DEVICES;
use crate::pictures::noisy_bytes;

#[track_caller]
pub fn refused(outcome: Result<impl Debug>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn bad_pictures_and_templates_are_refused_by_their_cause() {
    let size = Size::new(2, 2, 1);
    refused(Picture::new(&[0.0, 0.0, f32::NAN, 0.0], size), "x 0, y 1 is NaN");
    refused(Picture::new(&[0.0, f32::NEG_INFINITY, 0.0, 0.0], size), "x 1, y 0 is -inf");
    refused(Picture::new(&[f32::MIN; 4], size), "above 1e30");
    refused(Picture::new(&[0_u8; 3], size), "3 samples do not make 2x2x1");
    refused(Picture::new(&[0_u8; 0], Size::new(0, 2, 1)), "empty");
    refused(Picture::new(&[0_u8; 5], Size::new(1, 1, 5)), "5 channels");
    refused(Picture::new(&[0_u8; 0], Size::new(usize::MAX, 2, 1)), "above the limit");

    let template = noisy_bytes(1, size);
    refused(Template::masked(template.view(), &[false; 4]), "no pixel counts");
    refused(Template::masked(template.view(), &[true; 3]), "3 pixels");
    refused(Template::masked_by_alpha(template.view()), "no alpha");
    refused(Template::new(noisy_bytes(1, Size::new(4097, 1, 1)).view()), "limit of 4096");
}

#[test]
fn what_does_not_fit_together_is_refused_on_every_device() {
    let [small, wide, colour] = [Size::new(3, 3, 1), Size::new(4, 2, 1), Size::new(3, 3, 3)]
        .map(|size| noisy_bytes(1, size));
    let frame = Frame::zeroed(Format::new(4, 4, Layout::Grey)).unwrap();
    for device in DEVICES.iter() {
        let mut matcher =
            Matcher::new(device, &Template::new(small.view()).unwrap(), MatchMethod::Zncc);
        refused(matcher.scores(wide.view()), "3x3 is larger than the picture, 4x2");
        refused(matcher.find(colour.view(), FindOptions::new()), "channels differ");
        refused(matcher.find(small.view(), FindOptions::new().threshold(f32::NAN)), "threshold");

        refused(
            correlate(device, wide.view(), small.view(), Extent::Valid),
            "larger than the picture",
        );
        refused(correlate(device, colour.view(), small.view(), Extent::Full), "channels differ");
        refused(
            correlate(device, small.view(), small.view(), Extent::Offsets { rows: 0, columns: 1 }),
            "empty",
        );
        refused(
            correlate(
                device,
                small.view(),
                small.view(),
                Extent::Offsets { rows: 1 << 20, columns: 1 << 20 },
            ),
            "limit",
        );
        let huge = Picture::new(&[1e25_f32], Size::new(1, 1, 1)).unwrap();
        refused(correlate(device, huge, huge, Extent::Full), "overflow");

        let mut registrar = Registrar::new(device, small.view()).unwrap();
        refused(MaskedPicture::from(wide.view()).mask(&[true]), "it has 1 pixels");
        let backwards = RegisterOptions::default().max_shift(-1.0);
        refused(Registrar::with_options(device, small.view().into(), backwards), "max_shift");
        refused(registrar.register(colour.view()), "channels differ");
        refused(Resizer::new(device, Filter::Area).resize(&frame, 0, 4), "0x4");
        refused(Resizer::new(device, Filter::Area).resize(&frame, 4, 16385), "16384");
    }
}
