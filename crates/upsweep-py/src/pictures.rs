//! Correlation, matching, registration, resizing and equalisation of arrays with three axes.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use upsweep::Result;
use upsweep_image::{
    Extent, Filter, FindOptions, Format, Frame, Intensity, Layout, MaskedPicture, MatchMethod,
    Model, Motion, Picture, Range, RegisterOptions, Resizer, ScaledPlace, Size, Surface, Template,
};

use crate::device::{Device, choice, run};
use crate::numbers::{Array, Number, Object, borrow, dtype_of, typed};

/// By the number of channels, from 1.
pub const LAYOUTS: [Layout; 4] = [Layout::Grey, Layout::GreyAlpha, Layout::Rgb, Layout::Rgba];

fn size_of(array: &Array) -> PyResult<Size> {
    match *array.shape() {
        [height, width, channels @ 1..=4] => Ok(Size::new(width, height, channels)),
        ref shape => Err(PyValueError::new_err(format!(
            "a picture has 1 to 4 channels, and this has the shape {shape:?}"
        ))),
    }
}

fn on_picture<T: Intensity + Number, R: Send>(
    array: &Array,
    work: impl FnOnce(Picture<T>) -> Result<R> + Send,
) -> PyResult<R> {
    let (size, borrowed) = (size_of(array)?, borrow::<T>(array)?);
    let samples = borrowed.as_slice()?;
    run(array.py(), || work(Picture::new(samples, size)?))
}

/// Runs `$body` without the GIL, with `$picture` of the array's own type.
macro_rules! with_picture {
    ($picture:ident = $array:expr => $body:expr) => {
        typed!(dtype_of($array), [u8, u16, f32], T => on_picture::<T, _>($array, |$picture| $body))
    };
}

fn matrix(py: Python<'_>, Surface { width, height, values, .. }: Surface) -> PyResult<Object<'_>> {
    Ok(PyArray1::from_vec(py, values).reshape([height, width])?.into_any())
}

#[pyfunction]
pub fn correlate<'py>(
    device: &Device,
    base: Array<'py>,
    mask: Array,
    mode: &str,
    offsets: Option<(usize, usize)>,
) -> PyResult<Object<'py>> {
    let forward =
        offsets.map_or(Extent::Forward, |(rows, columns)| Extent::Offsets { rows, columns });
    let extent = choice(
        "mode",
        mode,
        &[
            ("forward", forward),
            ("full", Extent::Full),
            ("same", Extent::Same),
            ("valid", Extent::Valid),
        ],
    )?;
    let surface = typed!(dtype_of(&mask), [u8, u16, f32], M => {
        let (size, borrowed) = (size_of(&mask)?, borrow::<M>(&mask)?);
        let mask = borrowed.as_slice()?;
        with_picture!(base = &base => upsweep_image::correlate(&device.inner, base, Picture::new(mask, size)?, extent))
    })?;
    matrix(base.py(), surface)
}

const METHODS: [(&str, MatchMethod); 6] = [
    ("ssd", MatchMethod::Ssd),
    ("ssd-normed", MatchMethod::SsdNormed),
    ("ccorr", MatchMethod::Ccorr),
    ("ccorr-normed", MatchMethod::CcorrNormed),
    ("ccoeff", MatchMethod::Ccoeff),
    ("zncc", MatchMethod::Zncc),
];

fn find_options(top: usize, threshold: Option<f32>) -> FindOptions {
    let options = FindOptions::new().top(top);
    threshold.map_or(options, |threshold| options.threshold(threshold))
}

#[pyclass(module = "upsweep._native")]
pub struct Matcher(upsweep_image::Matcher);

#[pymethods]
impl Matcher {
    #[new]
    fn new(
        device: &Device,
        template: Array,
        method: &str,
        mask: Option<PyReadonlyArrayDyn<bool>>,
    ) -> PyResult<Self> {
        let (method, mask) = (
            choice("method", method, &METHODS)?,
            mask.as_ref().map(|mask| mask.as_slice()).transpose()?,
        );
        let template = with_picture!(picture = &template => match mask {
            Some(mask) => Template::masked(picture, mask),
            None => Template::new(picture),
        })?;
        Ok(Self(upsweep_image::Matcher::new(&device.inner, &template, method)))
    }

    fn scores<'py>(&mut self, image: Array<'py>) -> PyResult<Object<'py>> {
        matrix(image.py(), with_picture!(picture = &image => self.0.scores(picture))?)
    }

    #[allow(clippy::type_complexity, reason = "the fields of Python's `Place`")]
    fn find(
        &mut self,
        image: Array,
        top: usize,
        threshold: Option<f32>,
    ) -> PyResult<Vec<(u32, u32, f32, f32, f32)>> {
        let places =
            with_picture!(picture = &image => self.0.find(picture, find_options(top, threshold)))?;
        Ok(places
            .iter()
            .map(|place| (place.row, place.column, place.y, place.x, place.score))
            .collect())
    }

    #[allow(clippy::type_complexity, reason = "the fields of Python's `ScaledPlace`")]
    fn find_scaled(
        &self,
        image: Array,
        top: usize,
        threshold: Option<f32>,
        scales: [f32; 2],
    ) -> PyResult<Vec<(u32, u32, f32, f32, f32, f32)>> {
        let (scales, options) = (scales[0]..=scales[1], find_options(top, threshold));
        let found =
            with_picture!(picture = &image => self.0.find_scaled(picture, scales, options))?;
        let fields = |&ScaledPlace { place, scale, .. }| {
            (place.row, place.column, place.y, place.x, place.score, scale)
        };
        Ok(found.iter().map(fields).collect())
    }
}

const MODELS: [(&str, Model); 3] =
    [("shift", Model::Shift), ("rigid", Model::Rigid), ("similarity", Model::Similarity)];

type Mask<'py> = Option<PyReadonlyArrayDyn<'py, bool>>;
/// The fields of Python's `Motion`.
type MotionFields = (f32, f32, f32, f32, f32);

fn fields_of(Motion { dy, dx, score, angle, scale, .. }: Motion) -> MotionFields {
    (dy, dx, score, angle, scale)
}

/// Gives `work` the picture with its mask, and without it.
fn on_masked<T: Intensity + Number, R: Send>(
    array: &Array,
    mask: &Mask,
    work: impl FnOnce(MaskedPicture<T>, MaskedPicture<T>) -> Result<R> + Send,
) -> PyResult<R> {
    let (size, borrowed) = (size_of(array)?, borrow::<T>(array)?);
    let (samples, mask) =
        (borrowed.as_slice()?, mask.as_ref().map(|mask| mask.as_slice()).transpose()?);
    run(array.py(), || {
        let whole = MaskedPicture::new(samples, size)?;
        work(mask.map_or(Ok(whole), |mask| whole.mask(mask))?, whole)
    })
}

#[pyclass(module = "upsweep._native")]
pub struct Registrar(upsweep_image::Registrar);

#[pymethods]
impl Registrar {
    #[new]
    fn new(
        device: &Device,
        reference: Array,
        mask: Mask,
        model: &str,
        max_shift: Option<f32>,
    ) -> PyResult<Self> {
        let options = RegisterOptions::new(choice("model", model, &MODELS)?);
        let options = max_shift.map_or(options, |most| options.max_shift(most));
        let registrar = typed!(dtype_of(&reference), [u8, u16, f32], T => on_masked::<T, _>(&reference, &mask, |picture, _| {
            upsweep_image::Registrar::with_options(&device.inner, picture, options)
        }));
        registrar.map(Self)
    }

    fn register(&mut self, moving: Array, mask: Mask) -> PyResult<MotionFields> {
        typed!(dtype_of(&moving), [u8, u16, f32], T => on_masked::<T, _>(&moving, &mask, |picture, _| self.0.motion_of(picture)))
            .map(fields_of)
    }

    /// The motion, and the flat samples with it undone. If it `hides`, those that the mask leaves out are NaN.
    fn align<'py>(
        &mut self,
        moving: Array<'py>,
        mask: Mask,
        hides: bool,
    ) -> PyResult<(MotionFields, Object<'py>)> {
        let (motion, aligned) = typed!(dtype_of(&moving), [u8, u16, f32], T => on_masked::<T, _>(&moving, &mask, |picture, whole| {
            let motion = self.0.motion_of(picture)?;
            Ok((motion, self.0.undo(if hides { picture } else { whole }, motion)?))
        }))?;
        Ok((fields_of(motion), PyArray1::from_vec(moving.py(), aligned).into_any()))
    }
}

pub fn on_frame<R: Send>(
    array: &Array,
    depth: u32,
    work: impl FnOnce(&Frame<&[u8]>) -> Result<R> + Send,
) -> PyResult<R> {
    let Size { width, height, channels, .. } = size_of(array)?;
    let [width, height] = [width, height].map(|side| side.try_into().unwrap_or(u32::MAX));
    let mut format = Format::new(width, height, LAYOUTS[channels - 1]).with_depth(depth);
    format.colour.range = Range::Full;
    typed!(dtype_of(array), [u8, u16], T => {
        let borrowed = borrow::<T>(array)?;
        let bytes = bytemuck::cast_slice(borrowed.as_slice()?);
        run(array.py(), || work(&Frame::borrowed(format, bytes)?))
    })
}

/// The frame must have one of [`LAYOUTS`].
pub fn frame_array(py: Python<'_>, frame: Frame) -> PyResult<Object<'_>> {
    let Format { width, height, layout, depth, .. } = frame.format();
    let samples = PyArray1::from_vec(py, frame.into_bytes())
        .call_method1("view", (if depth > 8 { "<u2" } else { "u1" },))?;
    samples.call_method1("reshape", (height, width, layout.components()))
}

#[pyfunction]
pub fn resize<'py>(
    device: &Device,
    image: Array<'py>,
    depth: u32,
    width: u32,
    height: u32,
    filter: &str,
    alpha: bool,
) -> PyResult<Object<'py>> {
    let filters = [
        ("nearest", Filter::Nearest),
        ("area", Filter::Area),
        ("bilinear", Filter::Bilinear),
        ("lanczos", Filter::Lanczos),
    ];
    let mut resizer =
        Resizer::new(&device.inner, choice("filter", filter, &filters)?).weigh_by_alpha(alpha);
    frame_array(image.py(), on_frame(&image, depth, |frame| resizer.resize(frame, width, height))?)
}

#[pyfunction]
pub fn equalize<'py>(device: &Device, image: Array<'py>, depth: u32) -> PyResult<Object<'py>> {
    frame_array(
        image.py(),
        on_frame(&image, depth, |frame| upsweep_image::equalize(&device.inner, frame))?,
    )
}
