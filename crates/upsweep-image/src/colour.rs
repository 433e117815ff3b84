//! What a frame's samples mean. Numbered codes are those of ITU-T H.273.

/// What a frame's samples mean. The default leaves all of it unspecified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Colour {
    /// Which values are black and white.
    pub range: Range,
    /// How Y, Cb and Cr come from R, G and B.
    pub matrix: Matrix,
    /// How values relate to light. It is carried along, and applied only to the codec's textures of linear light.
    pub transfer: Transfer,
    /// The colours of R, G and B. The same holds for them.
    pub primaries: Primaries,
    /// Where subsampled chroma lies.
    pub siting: Siting,
}

/// Which values are black and white.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Range {
    /// Taken as limited for YUV, and as full for grey and RGB.
    #[default]
    Unspecified,
    /// 16 to 235 at 8 bits, and 16 to 240 for chroma.
    Limited,
    /// All values.
    Full,
}

/// Where a chroma sample lies among the luma samples that share it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Siting {
    /// Taken as left.
    #[default]
    Unspecified,
    /// Between them, as in JPEG.
    Centre,
    /// On the left column and between the rows, as in MPEG-2 and H.264.
    Left,
    /// On the first of them.
    TopLeft,
}

macro_rules! codes {
    ($(#[$about:meta])* $name:ident { $($(#[$each:meta])* $known:ident = $code:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub u8);

        impl $name {
            /// Not known.
            pub const UNSPECIFIED: Self = Self(2);
            $($(#[$each])* pub const $known: Self = Self($code);)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self::UNSPECIFIED
            }
        }
    };
}

codes! {
    /// How Y, Cb and Cr come from R, G and B, by its H.273 code. Conversions take unspecified as BT.601.
    Matrix {
        /// HD video.
        BT709 = 1,
        /// SD video and JPEG.
        BT601 = 6,
        /// UHD video, with non-constant luminance.
        BT2020 = 9,
    }
}

codes! {
    /// How values relate to light, by its H.273 code.
    Transfer {
        /// SD and HD video.
        BT709 = 1,
        /// In proportion.
        LINEAR = 8,
        /// Screens and most pictures.
        SRGB = 13,
        /// HDR, by SMPTE ST 2084.
        PQ = 16,
        /// HDR, by hybrid log-gamma.
        HLG = 18,
    }
}

codes! {
    /// The colours of R, G and B, by their H.273 code.
    Primaries {
        /// HD video and sRGB.
        BT709 = 1,
        /// UHD video.
        BT2020 = 9,
        /// Display P3.
        P3 = 12,
    }
}
