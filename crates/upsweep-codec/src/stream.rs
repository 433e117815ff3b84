//! What all frames of a stream share, and its stored form.

use upsweep::compress::ans::LANES;
use upsweep::{Damage, Error, Result};
use upsweep_image::{
    Format, Interlacing, Layout, Matrix, Primaries, Range, Ratio, Siting, Transfer,
};

use crate::Mastering;
use crate::geometry::Geometry;

const MAGIC: [u8; 8] = *b"\x89UPS\r\n\x1a\n";
const NEWEST_VERSION: u16 = 2;
/// The byte whose lowest bit is the tune, and whose next says that a [`Mastering`] follows.
const FLAGS: usize = 25;
/// A packet counts the skipped ones around it in 16 bits.
const MOST_INTER_PACKETS: usize = 1 << 16;

/// The stored code of each is its place here.
const LAYOUTS: [Layout; 11] = [
    Layout::Grey,
    Layout::GreyAlpha,
    Layout::Rgb,
    Layout::Rgba,
    Layout::Yuv420,
    Layout::Yuv422,
    Layout::Yuv444,
    Layout::Yuva420,
    Layout::Yuva422,
    Layout::Yuva444,
    Layout::Nv12,
];
const PRESETS: [Preset; 2] = [Preset::Fast, Preset::Best];
const TUNES: [Tune; 2] = [Tune::Psnr, Tune::Visual];
const RANGES: [Range; 3] = [Range::Unspecified, Range::Limited, Range::Full];
const SITINGS: [Siting; 4] = [Siting::Unspecified, Siting::Centre, Siting::Left, Siting::TopLeft];
const INTERLACINGS: [Interlacing; 4] = [
    Interlacing::Progressive,
    Interlacing::TopFirst,
    Interlacing::BottomFirst,
    Interlacing::Unknown,
];

/// The trade of time against size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preset {
    /// 8×8 transforms, in tiles of 16×16 pixels.
    #[default]
    Fast,
    /// A choice of transforms from 4×4 to 32×32 and rate-aware rounding, in tiles of 32×32 pixels.
    Best,
}

/// What a frame's bits are spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tune {
    /// What the eye sees best. Fine detail gets coarser steps, and so do busy tiles, whose texture hides errors.
    #[default]
    Visual,
    /// The least squared error, with one step everywhere. It suits pictures that are data. Version 1 has only this.
    Psnr,
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Area {
    /// Its left column.
    pub x: u32,
    /// Its top row.
    pub y: u32,
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
}

/// What all frames of a stream share. A decoder needs the encoder's: send it [`Stream::to_vec`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stream {
    version: u16,
    format: Format,
    preset: Preset,
    tune: Tune,
    mastering: Option<Mastering>,
    refresh: u32,
    frame_rate: Ratio,
    tiles_per_packet: usize,
    /// Chroma's step, in sixteenths of luma's.
    chroma_scale: u8,
}

impl Stream {
    /// The length of [`Stream::to_bytes`].
    pub const LEN: usize = 48;
    /// The longest period of [`Stream::with_refresh`].
    pub const MAX_REFRESH: u32 = 2000;

    /// With 32 tiles in a packet, and an unknown frame rate.
    ///
    /// It is of version 1, which every receiver understands. [`Stream::with_tune`] makes it version 2.
    pub fn new(format: Format, preset: Preset) -> Result<Self> {
        format.check()?;
        Ok(Self {
            version: 1,
            format,
            preset,
            tune: Tune::Psnr,
            mastering: None,
            refresh: 1,
            frame_rate: Ratio::default(),
            tiles_per_packet: LANES,
            chroma_scale: 18,
        })
    }

    /// The same in version 2, with this tune.
    #[must_use]
    pub fn with_tune(self, tune: Tune) -> Self {
        Self { version: 2, tune, ..self }
    }

    /// The same in version 2, with the metadata of an HDR clip.
    #[must_use]
    pub fn with_mastering(self, mastering: Mastering) -> Self {
        Self { version: 2, mastering: Some(mastering), ..self }
    }

    /// The same with every tile coded afresh at least once in so many frames. The default is 1.
    ///
    /// With more it is an *inter* stream, of version 2, whose tiles may be skipped or predicted from the frame before.
    /// Its frames must be coded and decoded in order. A loss is gone after `frames` more, and a decoder that starts
    /// anywhere has the whole picture once it has decoded so many.
    pub fn with_refresh(self, frames: u32) -> Result<Self> {
        if !(1..=Self::MAX_REFRESH).contains(&frames) {
            return Err(Error::invalid(
                "refresh",
                format!("{frames} is outside 1 to {}", Self::MAX_REFRESH),
            ));
        }
        Self { version: if frames > 1 { 2 } else { self.version }, refresh: frames, ..self }
            .checked()
    }

    fn checked(self) -> Result<Self> {
        if self.refresh > 1 && self.packet_count() > MOST_INTER_PACKETS {
            return Err(Error::invalid(
                "tiles per packet",
                format!(
                    "a frame would have {} packets, and with a refresh may have {MOST_INTER_PACKETS}",
                    self.packet_count()
                ),
            ));
        }
        Ok(self)
    }

    /// The same with this many frames in a second.
    #[must_use]
    pub fn with_frame_rate(self, frame_rate: Ratio) -> Self {
        Self { frame_rate, ..self }
    }

    /// The same with 1 to 32 tiles in a packet. Smaller packets lose less, and each costs 16 bytes.
    ///
    /// A tile of [`Preset::Fast`] takes 32 bytes at one bit a pixel, and a busy one several times that.
    pub fn with_tiles_per_packet(self, tiles_per_packet: usize) -> Result<Self> {
        if !(1..=LANES).contains(&tiles_per_packet) {
            return Err(Error::invalid(
                "tiles per packet",
                format!("{tiles_per_packet} is outside 1 to {LANES}"),
            ));
        }
        Self { tiles_per_packet, ..self }.checked()
    }

    /// The version of the format that it is stored in.
    pub fn version(&self) -> u16 {
        self.version
    }

    /// The format of every frame.
    pub fn format(&self) -> Format {
        self.format
    }

    /// [`Stream::format`] with the matrix to show it by, which is [`Format::with_matrix_as_played`].
    ///
    /// The exception is untagged YUV with JPEG's full range and centred chroma. The command has stored RGB
    /// pictures in that form, by BT.601 at any size.
    pub fn format_to_show(&self) -> Format {
        let colour = self.format.colour;
        let is_as_jpeg = (colour.range, colour.siting) == (Range::Full, Siting::Centre);
        if is_as_jpeg { self.format } else { self.format.with_matrix_as_played() }
    }

    /// How its frames are coded.
    pub fn preset(&self) -> Preset {
        self.preset
    }

    /// What its bits are spent on.
    pub fn tune(&self) -> Tune {
        self.tune
    }

    /// The metadata of an HDR clip, if it has any.
    pub fn mastering(&self) -> Option<Mastering> {
        self.mastering
    }

    /// The most frames from one coding afresh of a tile to the next.
    pub fn refresh(&self) -> u32 {
        self.refresh
    }

    /// Frames in a second, or 0:0 if that is unknown.
    pub fn frame_rate(&self) -> Ratio {
        self.frame_rate
    }

    /// The most tiles in a packet.
    pub fn tiles_per_packet(&self) -> usize {
        self.tiles_per_packet
    }

    /// How many packets each frame has.
    pub fn packet_count(&self) -> usize {
        self.geometry().packets()
    }

    /// The pixels that a packet holds. There are none past the last packet.
    pub fn areas_of(&self, packet: usize) -> Vec<Area> {
        let (geometry, packet) =
            (self.geometry(), Some(packet).filter(|&packet| packet < self.packet_count()));
        packet.into_iter().flat_map(|packet| geometry.areas_of(geometry.tiles_of(packet))).collect()
    }

    /// The fewest bytes that a coded frame can have, and so the lowest cap.
    pub fn min_coded_len(&self) -> usize {
        self.geometry().least_len()
    }

    /// The most bytes that a coded frame can have.
    pub fn max_coded_len(&self) -> usize {
        self.geometry().most_len()
    }

    /// Its stored form, which starts a file: [`Stream::to_bytes`], and then its [`Mastering`] if it has one.
    pub fn to_vec(&self) -> Vec<u8> {
        let mastering = self.mastering.map(|mastering| mastering.to_bytes(self.crc()));
        [&self.to_bytes()[..], &mastering.unwrap_or_default()].concat()
    }

    /// The part of [`Stream::to_vec`] that every stream has, which is all of it unless there is a [`Mastering`].
    pub fn to_bytes(&self) -> [u8; Self::LEN] {
        fn code<T: PartialEq>(known: &[T], value: T) -> u8 {
            known.iter().take_while(|&other| *other != value).count() as u8
        }
        let (Format { width, height, layout, depth, colour, aspect, interlacing, .. }, rate) =
            (self.format, self.frame_rate);
        let sides = [self.version, width as u16, height as u16].map(u16::to_le_bytes);
        let codes = [
            code(&LAYOUTS, layout),
            depth as u8,
            code(&PRESETS, self.preset),
            self.tiles_per_packet as u8,
            self.chroma_scale,
            code(&RANGES, colour.range),
            colour.matrix.0,
            colour.transfer.0,
            colour.primaries.0,
            code(&SITINGS, colour.siting),
            code(&INTERLACINGS, interlacing),
            code(&TUNES, self.tune) | u8::from(self.mastering.is_some()) << 1,
        ];
        let ratios = [aspect.0, aspect.1, rate.0, rate.1].map(u32::to_le_bytes);
        let refresh = (self.refresh as u16 - 1).to_le_bytes();
        let body = [&MAGIC, sides.as_flattened(), &codes, &refresh, ratios.as_flattened()].concat();
        let whole = [&body[..], &crc32fast::hash(&body).to_le_bytes()].concat();
        std::array::from_fn(|at| whole[at])
    }

    /// Reads the stored form at the start of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if !Self::starts(bytes) {
            let cut_short = !bytes.is_empty() && MAGIC.starts_with(bytes);
            return Err(Error::damaged(if cut_short {
                Damage::Truncated
            } else {
                Damage::Foreign
            }));
        }
        let truncated = || Error::damaged(Damage::Truncated);
        let (bytes, rest) = bytes.split_first_chunk::<{ Self::LEN }>().ok_or_else(truncated)?;
        let version = u16::from_le_bytes([bytes[8], bytes[9]]);
        if version > NEWEST_VERSION {
            return Err(Error::newer(version));
        }
        // Writing it back checks the version, the padding and the checksum.
        let stream = Self::parse(bytes).filter(|stream| stream.to_bytes() == *bytes);
        let mut stream = stream.ok_or(Error::damaged(Damage::Header))?;
        if stream.mastering.is_some() {
            let mastering =
                Mastering::parse(rest.first_chunk().ok_or_else(truncated)?, stream.crc());
            stream = stream.with_mastering(mastering.ok_or(Error::damaged(Damage::Header))?);
        }
        Ok(stream)
    }

    /// How many more bytes the stored form has that starts with these [`Stream::LEN`].
    pub(crate) fn bytes_after(start: &[u8]) -> usize {
        if start.get(FLAGS).is_some_and(|flags| flags >> 1 == 1) { Mastering::LEN } else { 0 }
    }

    /// Whether `bytes` start as a stored stream does, and so as a file of this codec.
    pub fn starts(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC)
    }

    fn parse(bytes: &[u8; Self::LEN]) -> Option<Self> {
        let half = |at: usize| u32::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        let ratio = |at| Ratio(half(at) | half(at + 2) << 16, half(at + 4) | half(at + 6) << 16);
        let code = |at: usize| usize::from(bytes[at]);
        let mut format =
            Format::new(half(10), half(12), *LAYOUTS.get(code(14))?).with_depth(bytes[15].into());
        format.colour.range = *RANGES.get(code(19))?;
        format.colour.matrix = Matrix(bytes[20]);
        format.colour.transfer = Transfer(bytes[21]);
        format.colour.primaries = Primaries(bytes[22]);
        format.colour.siting = *SITINGS.get(code(23))?;
        format.interlacing = *INTERLACINGS.get(code(24))?;
        format.aspect = ratio(28);
        let mut stream = Self::new(format, *PRESETS.get(code(16))?)
            .ok()?
            .with_tiles_per_packet(code(17))
            .ok()?;
        if half(8) == 2 {
            stream = stream.with_tune(TUNES[code(FLAGS) % 2]).with_refresh(half(26) + 1).ok()?;
            stream.mastering = (bytes[FLAGS] >> 1 == 1).then(Mastering::default);
        }
        (16..=64)
            .contains(&bytes[18])
            .then_some(Self { chroma_scale: bytes[18], ..stream.with_frame_rate(ratio(36)) })
    }

    pub(crate) fn geometry(&self) -> Geometry {
        let tile_log = if self.preset == Preset::Best { 5 } else { 4 };
        let geometry = Geometry::new(self.format, tile_log, self.tiles_per_packet);
        Geometry { has_extensions: self.version > 1, is_inter: self.refresh > 1, ..geometry }
    }

    pub(crate) fn chroma_scale(&self) -> u32 {
        self.chroma_scale.into()
    }

    /// What each checksum is mixed with, so that another stream's packets count as damaged.
    pub(crate) fn crc(&self) -> u32 {
        crc32fast::hash(&self.to_bytes()[..Self::LEN - 4])
    }
}
