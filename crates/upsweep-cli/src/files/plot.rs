//! A histogram as a picture.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow};
use plotters::prelude::*;
use upsweep::Counts;
use upsweep_image::{Format, Frame, Layout};

use super::frames_out::{Kind, write_drawing};
use super::names;
use super::output::Outputs;

const SIZE: (u32, u32) = (960, 540);
const FONT: &str = "sans-serif";
/// More steps than this are narrower than a pixel.
const MAX_STEPS: usize = 1024;

/// Draws each channel as steps, in the format that the name says.
pub fn histogram(
    counts: &Counts,
    title: &str,
    measure: &str,
    path: &Path,
    outputs: &mut Outputs,
) -> Result<()> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the built-in font is damaged"))?;
    let (title, failed) =
        (title.replace(char::is_control, " "), |error| anyhow!("cannot draw: {error}"));
    if names::extension(path) == "svg" {
        let mut text = String::new();
        draw(counts, &title, measure, SVGBackend::with_string(&mut text, SIZE)).map_err(failed)?;
        return outputs.write(path, |file| Ok(file.write_all(text.as_bytes())?));
    }
    let kind = Kind::of_drawing(path, ".svg, or .png or another picture's")?;
    let mut frame = Frame::zeroed(Format::new(SIZE.0, SIZE.1, Layout::Rgb))?;
    draw(counts, &title, measure, BitMapBackend::with_buffer(frame.bytes_mut(), SIZE))
        .map_err(failed)?;
    write_drawing(&frame, kind, path, outputs)
}

fn draw(
    counts: &Counts,
    title: &str,
    measure: &str,
    backend: impl DrawingBackend<ErrorType: 'static>,
) -> Result<(), Box<dyn std::error::Error>> {
    let canvas = backend.into_drawing_area();
    canvas.fill(&WHITE)?;
    // The axis runs over bins and is labelled with edges, so any range of values can be drawn.
    let (bins, edges) = (counts.bins(), counts.edges());
    let highest = counts.counts().iter().copied().max().unwrap_or(0).max(1);
    let ticks = (0..=bins).step_by(bins.div_ceil(if bins.is_power_of_two() { 8 } else { 10 }));
    let mut chart = ChartBuilder::on(&canvas)
        .caption(title, (FONT, 22))
        .margin(16)
        .margin_right(44)
        .x_label_area_size(48)
        .y_label_area_size(96)
        .build_cartesian_2d(
            (0..bins).with_key_points(ticks.collect()),
            0..highest + highest.div_ceil(20),
        )?;
    chart
        .configure_mesh()
        .x_desc("value")
        .y_desc(measure)
        .x_label_formatter(&|&bin| short(edges[bin]))
        .label_style((FONT, 15))
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;

    let merged = bins.div_ceil(MAX_STEPS);
    let channels = counts.channels().len();
    for (channel, (name, colour)) in counts.channels().zip(legend(channels)) {
        let steps = channel.chunks(merged).zip((0..).step_by(merged)).flat_map(|(group, first)| {
            let tallest = group.iter().copied().max().unwrap_or(0);
            [(first, tallest), (first + group.len(), tallest)]
        });
        let area = AreaSeries::new(steps, 0, colour.mix(0.25)).border_style(colour);
        let swatch = move |(x, y)| Rectangle::new([(x, y - 5), (x + 10, y + 5)], colour.filled());
        chart.draw_series(area)?.label(name).legend(swatch);
    }
    if channels > 1 {
        let mut labels = chart.configure_series_labels();
        labels
            .position(SeriesLabelPosition::UpperRight)
            .label_font((FONT, 15))
            .background_style(WHITE.mix(0.8))
            .draw()?;
    }
    Ok(canvas.present()?)
}

fn legend(channels: usize) -> Vec<(&'static str, RGBColor)> {
    let alpha = ("alpha", RGBColor(130, 130, 130));
    match channels {
        1 | 2 => vec![("grey", RGBColor(40, 70, 110)), alpha],
        _ => vec![
            ("red", RGBColor(205, 45, 45)),
            ("green", RGBColor(30, 145, 60)),
            ("blue", RGBColor(45, 85, 210)),
            alpha,
        ],
    }
}

/// A number in at most six significant digits.
pub fn short(number: f64) -> String {
    let rounded: f64 = format!("{number:.5e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}
