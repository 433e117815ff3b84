//! The flags for the metadata of HDR10, in the forms that x265 and ffmpeg's users know.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use upsweep_codec::Mastering;

#[derive(clap::Args)]
pub struct MasteringFlags {
    /// The mastering display to keep, as "G(x,y)B(x,y)R(x,y)WP(x,y)L(max,min)" in 50,000ths and in 10,000ths of a cd/m²
    #[arg(long, value_name = "DISPLAY", value_parser = display)]
    master_display: Option<Mastering>,
    /// The brightest pixel and the brightest frame's mean to keep, in cd/m²
    #[arg(long, value_name = "MAX_CLL,MAX_FALL", value_parser = lights)]
    max_cll: Option<[u16; 2]>,
}

impl MasteringFlags {
    pub fn given(&self) -> Option<Mastering> {
        let mut mastering = self.master_display.unwrap_or_default();
        [mastering.max_content_light, mastering.max_frame_average_light] =
            self.max_cll.unwrap_or_default();
        (self.master_display.is_some() || self.max_cll.is_some()).then_some(mastering)
    }
}

fn pair<T: std::str::FromStr>(text: &str) -> Option<[T; 2]> {
    let (first, second) = text.split_once(',')?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

fn lights(text: &str) -> Result<[u16; 2]> {
    pair(text).context("not two whole numbers such as 1000,400")
}

fn display(text: &str) -> Result<Mastering> {
    let parts: Vec<_> =
        text.trim().split_terminator(')').map(|part| part.split_once('(')).collect();
    let part =
        |name: &str| parts.iter().flatten().find(|(own, _)| own.trim() == name).map(|part| part.1);
    let parsed = || {
        let mut mastering = Mastering::default();
        mastering.primaries = [pair(part("R")?)?, pair(part("G")?)?, pair(part("B")?)?];
        mastering.white_point = pair(part("WP")?)?;
        [mastering.max_luminance, mastering.min_luminance] = pair(part("L")?)?;
        (parts.len() == 5).then_some(mastering)
    };
    parsed()
        .context("not like G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)")
}

/// The fields that `info` adds, each as its flag takes it.
pub fn describe(mastering: Mastering) -> [(&'static str, Value); 2] {
    let ([red, green, blue], white) = (mastering.primaries, mastering.white_point);
    let points = [("G", green), ("B", blue), ("R", red), ("WP", white)];
    let points = points.map(|(name, [x, y])| format!("{name}({x},{y})")).concat();
    let display = format!("{points}L({},{})", mastering.max_luminance, mastering.min_luminance);
    let lights = format!("{},{}", mastering.max_content_light, mastering.max_frame_average_light);
    [("master_display", json!(display)), ("max_cll", json!(lights))]
}
