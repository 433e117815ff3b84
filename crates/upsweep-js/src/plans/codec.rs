//! The codec, between textures and coded frames, and the decompression of `.upz` files.

use serde_json::{Value, json};
use upsweep::planning::{Codings, FileDecoding, check_disjoint, resolve_spans};
use upsweep::{Error, Result};
use upsweep_codec::planning::{Band, DecodeArguments, Decoding, EncodeArguments, Encoding, Losses};
use upsweep_codec::{
    Concealment, Format, Layout, Mastering, Matrix, Preset, Primaries, Rate, Stream, Transfer, Tune,
};
use upsweep_gpu::plan::{MAX_LEN, Player, Scratch, Steps};
use upsweep_image::gpu::{Channels, Conversion, LinearLight};

use super::{AnyPlan, Capacity, Planned};
use crate::fields::{Fields, missing};

const LAYOUTS: [(&str, Layout); 11] = [
    ("grey", Layout::Grey),
    ("greyAlpha", Layout::GreyAlpha),
    ("rgb", Layout::Rgb),
    ("rgba", Layout::Rgba),
    ("yuv420", Layout::Yuv420),
    ("yuv422", Layout::Yuv422),
    ("yuv444", Layout::Yuv444),
    ("yuva420", Layout::Yuva420),
    ("yuva422", Layout::Yuva422),
    ("yuva444", Layout::Yuva444),
    ("nv12", Layout::Nv12),
];
const PRESETS: [(&str, Preset); 2] = [("fast", Preset::Fast), ("best", Preset::Best)];
const TUNES: [(&str, Tune); 2] = [("visual", Tune::Visual), ("psnr", Tune::Psnr)];
const PRIMARIES: [(&str, Primaries); 3] =
    [("bt709", Primaries::BT709), ("bt2020", Primaries::BT2020), ("p3", Primaries::P3)];

fn channels(options: &Fields) -> Result<Channels> {
    let scrgb = LinearLight::default();
    let light = LinearLight {
        white: options.number("white", "a number")?.unwrap_or(scrgb.white),
        primaries: options.choice("primaries", &PRIMARIES)?.unwrap_or(scrgb.primaries),
    };
    let textures = [
        ("rgba8unorm", Channels::integers(8, false)),
        ("rgba8unorm-srgb", Channels::integers(8, false)),
        ("rgba8uint", Channels::integers(8, false)),
        ("bgra8unorm", Channels::integers(8, true)),
        ("bgra8unorm-srgb", Channels::integers(8, true)),
        ("rgb10a2unorm", Channels::integers(10, false)),
        ("rgb10a2uint", Channels::integers(10, false)),
        ("rgba16uint", Channels::integers(16, false)),
        ("rgba16float", Channels::halves(light)),
    ];
    options.choice("texture", &textures)?.ok_or_else(|| missing("texture"))
}

fn mastering(given: &Fields) -> Result<Mastering> {
    const HALF: &str = "a whole number from 0 to 65,535";
    let point = |name| {
        let numbers = given.numbers(name, HALF)?.unwrap_or(vec![0; 2]);
        numbers.try_into().map_err(|_| Error::invalid(name, "it must have an x and a y"))
    };
    let mut mastering = Mastering::default();
    mastering.primaries = [point("red")?, point("green")?, point("blue")?];
    mastering.white_point = point("whitePoint")?;
    mastering.max_luminance = given.count("maxLuminance")?.unwrap_or(0) as u32;
    mastering.min_luminance = given.count("minLuminance")?.unwrap_or(0) as u32;
    mastering.max_content_light = given.number("maxContentLight", HALF)?.unwrap_or(0);
    mastering.max_frame_average_light = given.number("maxFrameAverageLight", HALF)?.unwrap_or(0);
    Ok(mastering)
}

/// The stream that has these options.
pub fn new_stream(options: &str) -> Result<Stream> {
    let options = Fields::parse(options)?;
    let [width, height] = [options.needed_count("width")?, options.needed_count("height")?];
    let format = Format::new(
        width as u32,
        height as u32,
        options.choice("layout", &LAYOUTS)?.unwrap_or(Layout::Yuv420),
    );
    let is_hdr = options.flag("hdr")?;
    let mut format =
        format.with_depth(options.count("depth")?.unwrap_or(if is_hdr { 10 } else { 8 }) as u32);
    if is_hdr {
        let colour = &mut format.colour;
        (colour.matrix, colour.transfer, colour.primaries) =
            (Matrix::BT2020, Transfer::PQ, Primaries::BT2020);
    }
    let stream = Stream::new(format, options.choice("preset", &PRESETS)?.unwrap_or_default())?;
    let (tune, given) = (options.choice("tune", &TUNES)?, options.object("mastering")?);
    let refresh = options.count("refresh")?.unwrap_or(1) as u32;
    let stream = match (options.count("format")?.unwrap_or(2), given) {
        (1, None) if tune != Some(Tune::Visual) && refresh == 1 => stream,
        (2, None) => stream.with_tune(tune.unwrap_or_default()),
        (2, Some(given)) => {
            stream.with_tune(tune.unwrap_or_default()).with_mastering(mastering(given)?)
        }
        _ => {
            return Err(Error::invalid(
                "format",
                "it must be 2, or 1 with no visual tune, no refresh and no mastering",
            ));
        }
    };
    let tiles = options.count("tilesPerPacket")?.unwrap_or(stream.tiles_per_packet());
    options.check_all_used()?;
    stream.with_tiles_per_packet(tiles)?.with_refresh(refresh)
}

/// What JavaScript shows of a stream.
pub fn describe(stream: &Stream) -> Value {
    let format = stream.format();
    json!({
        "width": format.width,
        "height": format.height,
        "depth": format.depth,
        "layout": LAYOUTS.iter().find(|(_, layout)| *layout == format.layout).map(|(name, _)| name),
        "preset": PRESETS.iter().find(|(_, preset)| *preset == stream.preset()).map(|(name, _)| name),
        "tune": TUNES.iter().find(|(_, tune)| *tune == stream.tune()).map(|(name, _)| name),
        "refresh": stream.refresh(),
        "format": stream.version(),
        "hdr": format.colour.transfer == Transfer::PQ,
        "mastering": stream.mastering().map(|own| json!({
            "red": own.primaries[0],
            "green": own.primaries[1],
            "blue": own.primaries[2],
            "whitePoint": own.white_point,
            "maxLuminance": own.max_luminance,
            "minLuminance": own.min_luminance,
            "maxContentLight": own.max_content_light,
            "maxFrameAverageLight": own.max_frame_average_light,
        })),
        "tilesPerPacket": stream.tiles_per_packet(),
        "packetCount": stream.packet_count(),
        "minCodedLen": stream.min_coded_len(),
        "maxCodedLen": stream.max_coded_len(),
    })
}

/// Builds `encode`, `decode` or `decompress`.
pub fn build(gpu: &dyn Player, name: &str, options: &Fields) -> Result<Planned> {
    if name == "decompress" {
        let capacity = Capacity::new(gpu, options, 1)?;
        return Ok(Box::new(Decompress(
            FileDecoding::new(gpu, 1, capacity.0, Codings::ALL)?,
            capacity,
        )));
    }
    let stream = Stream::from_bytes(
        &options.numbers("stream", "a byte")?.ok_or_else(|| missing("stream"))?,
    )?;
    let channels = channels(options)?;
    let (conversion, band) =
        (Conversion::new(gpu, &stream.format(), channels, name == "decode")?, Band::whole(&stream));
    if name == "encode" {
        return Ok(Box::new(Encode { kernels: Encoding::new(gpu, &band)?, stream, conversion }));
    }
    let concealments = [("interpolate", Concealment::Interpolate), ("keep", Concealment::Keep)];
    let concealment = options.choice("concealment", &concealments)?.unwrap_or_default();
    Ok(Box::new(Decode { kernels: Decoding::new(gpu, &band)?, stream, conversion, concealment }))
}

struct Encode {
    kernels: Encoding,
    stream: Stream,
    conversion: Conversion,
}

fn rate(given: &Fields) -> Result<Rate> {
    let Some(rate) = given.object("rate")? else { return Ok(Rate::default()) };
    match (rate.count("quality")?, rate.count("maxBytes")?, rate.flag("lossless")?) {
        (Some(quality), None, false) => Ok(Rate::Quality(quality as u32)),
        (None, Some(bytes), false) => Ok(Rate::MaxBytes(bytes)),
        (Some(quality), Some(max_bytes), false) => {
            Ok(Rate::Capped { quality: quality as u32, max_bytes })
        }
        (None, None, true) => Ok(Rate::Lossless),
        _ => Err(Error::invalid(
            "rate",
            "it must have `quality`, `maxBytes` or both, or else `lossless`",
        )),
    }
}

/// `lost` has the number of a frame and then of a packet, for each packet that a receiver has reported.
fn losses(given: &Fields, stream: &Stream) -> Result<Losses> {
    let (mut losses, lost) = (Losses::default(), given.numbers::<u32>("lost", "a whole number")?);
    for &[number, packet] in lost.unwrap_or_default().as_chunks().0 {
        losses.add(number, &[packet as usize], stream.packet_count());
    }
    if given.flag("keyFrame")? {
        losses.request_key_frame();
    }
    Ok(losses)
}

impl AnyPlan for Encode {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let (number, outputs) = (
            given.needed_count("number")? as u32,
            [given.span("output", 4)?, given.span("words", 4)?],
        );
        let arguments = EncodeArguments::checked(
            &self.stream,
            self.conversion.frame(),
            rate(given)?,
            number,
            &mut losses(given, &self.stream)?,
            outputs,
        )?;
        self.conversion.add(steps);
        self.kernels.add(steps, &Band::whole(&self.stream), arguments);
        Ok(())
    }

    fn rows(&self) -> Option<(&Scratch, usize)> {
        Some((&self.conversion.rows, self.conversion.pitch))
    }
}

struct Decode {
    kernels: Decoding,
    stream: Stream,
    conversion: Conversion,
    concealment: Concealment,
}

impl AnyPlan for Decode {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let spans = [given.span("coded", 4)?, self.conversion.frame(), given.span("lost", 4)?];
        let arguments = DecodeArguments::checked(&self.stream, spans, self.concealment)?;
        self.kernels.add(steps, &Band::whole(&self.stream), arguments);
        self.conversion.add(steps);
        Ok(())
    }

    fn rows(&self) -> Option<(&Scratch, usize)> {
        Some((&self.conversion.rows, self.conversion.pitch))
    }
}

struct Decompress(FileDecoding, Capacity);

impl AnyPlan for Decompress {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let (length, [input]) = resolve_spans(
            given.length("len")?,
            ("fixed limit", MAX_LEN),
            [given.span("input", 4)?],
        )?;
        let outputs = [given.span("output", 1)?.take(self.1.0), given.sized("report", 8, 1)?];
        check_disjoint(&outputs, &[input], length)?;
        self.0.add(steps, input, None, outputs, length);
        Ok(())
    }
}
