//! The static metadata of HDR10, and its stored form.

const MARKER: [u8; 4] = *b"\xf7HDR";

/// The display that a clip was mastered on, by SMPTE ST 2086, and how bright the clip gets. A 0 stands for unknown.
///
/// The codec only keeps it, for whatever maps the clip to another display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mastering {
    /// The x and y of red, green and blue, in 50,000ths.
    pub primaries: [[u16; 2]; 3],
    /// The x and y of white, in 50,000ths.
    pub white_point: [u16; 2],
    /// The display's peak, in 10,000ths of a cd/m².
    pub max_luminance: u32,
    /// The display's black, in 10,000ths of a cd/m².
    pub min_luminance: u32,
    /// MaxCLL: the clip's brightest pixel, in cd/m².
    pub max_content_light: u16,
    /// MaxFALL: the mean of the clip's brightest frame, in cd/m².
    pub max_frame_average_light: u16,
}

impl Mastering {
    /// The length of its stored form.
    pub(crate) const LEN: usize = 36;

    pub(crate) fn to_bytes(self, stream_crc: u32) -> Vec<u8> {
        let points = self.primaries.as_flattened().iter().chain(&self.white_point);
        let lights = [self.max_content_light, self.max_frame_average_light];
        let mut bytes = MARKER.to_vec();
        bytes.extend(points.flat_map(|half| half.to_le_bytes()));
        bytes.extend([self.max_luminance, self.min_luminance].map(u32::to_le_bytes).as_flattened());
        bytes.extend(lights.map(u16::to_le_bytes).as_flattened());
        bytes.extend((crc32fast::hash(&bytes) ^ stream_crc).to_le_bytes());
        bytes
    }

    pub(crate) fn parse(bytes: &[u8; Self::LEN], stream_crc: u32) -> Option<Self> {
        let half = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let point = |at| [half(at), half(at + 2)];
        let word = |at| u32::from(half(at)) | u32::from(half(at + 2)) << 16;
        let mastering = Self {
            primaries: [4, 8, 12].map(point),
            white_point: point(16),
            max_luminance: word(20),
            min_luminance: word(24),
            max_content_light: half(28),
            max_frame_average_light: half(30),
        };
        (mastering.to_bytes(stream_crc) == bytes).then_some(mastering)
    }
}
