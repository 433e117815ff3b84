//! What `main.js` calls. A browser cannot block, so these are the `_async` forms.

use upsweep::{Device, Gpu, SortOptions};
use upsweep_codec::{Decoder, Encoder, Format, Frame, Layout, Preset, Rate, Stream};
use wasm_bindgen::prelude::*;

/// An open device.
#[wasm_bindgen]
pub struct Upsweep(Device);

/// A picture as coded, and as decoded again.
#[wasm_bindgen(getter_with_clone)]
pub struct RoundTrip {
    /// The frame's packets.
    pub coded: Vec<u8>,
    /// RGBA.
    pub pixels: Vec<u8>,
}

#[wasm_bindgen]
impl Upsweep {
    /// Opens WebGPU.
    pub async fn gpu() -> Result<Self, JsError> {
        Ok(Self(Gpu::new_async().await?.into()))
    }

    /// Runs on the page's own thread.
    pub fn cpu() -> Self {
        Self(Device::cpu())
    }

    /// Gives the keys in ascending order.
    pub async fn sort(&self, mut keys: Vec<f32>) -> Result<Vec<f32>, JsError> {
        self.0.sort_with_async(&mut keys, SortOptions::new()).await?;
        Ok(keys)
    }

    /// Encodes and decodes RGBA pixels.
    #[wasm_bindgen(js_name = roundTrip)]
    pub async fn round_trip(
        &self,
        pixels: Vec<u8>,
        width: u32,
        height: u32,
        quality: u32,
    ) -> Result<RoundTrip, JsError> {
        let format = Format::new(width, height, Layout::Rgba);
        let (frame, stream) = (Frame::new(format, pixels)?, Stream::new(format, Preset::Fast)?);
        let mut encoder = Encoder::new(&self.0, &stream);
        let coded = encoder.encode_async(&frame, Rate::Quality(quality)).await?;
        let decoded = Decoder::new(&self.0, &stream).decode_async(&coded).await?;
        Ok(RoundTrip { coded, pixels: decoded.frame.into_bytes() })
    }
}
