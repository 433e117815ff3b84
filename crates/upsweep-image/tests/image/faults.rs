//! A GPU that is lost.

use std::fmt::Debug;

use upsweep_image::{
    Device, Extent, Filter, FindOptions, Format, Layout, MatchMethod, Matcher, Registrar, Resizer,
    Size, Template, correlate, equalize,
};

use crate::endurance::after_a_loss;
use crate::pictures::{frame, noise, noisy_bytes};

#[track_caller]
fn as_on_the_cpu<R: PartialEq + Debug>(work: impl Fn(&Device) -> upsweep::Result<R>) {
    assert_eq!(after_a_loss(&work).unwrap(), work(&Device::cpu()).unwrap());
}

#[test]
fn auto_finishes_on_the_cpu() {
    let picture = noisy_bytes(1, Size::new(40, 30, 1));
    let (part, method) = (picture.cut([5, 7], [9, 8]), MatchMethod::default());
    let template = Template::new(part.view()).unwrap();
    let frame = frame(Format::new(40, 30, Layout::Yuv420), noise);
    as_on_the_cpu(|device| correlate(device, picture.view(), part.view(), Extent::Valid));
    as_on_the_cpu(|device| Matcher::new(device, &template, method).scores(picture.view()));
    as_on_the_cpu(|device| {
        Matcher::new(device, &template, method).find(picture.view(), FindOptions::new())
    });
    as_on_the_cpu(|device| Registrar::new(device, picture.view())?.register(picture.view()));
    as_on_the_cpu(|device| Resizer::new(device, Filter::Lanczos).resize(&frame, 17, 11));
    as_on_the_cpu(|device| equalize(device, &frame));
}
