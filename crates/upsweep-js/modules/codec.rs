//! The codec and decompression, with what the host does for them: streams, packets and reports.

use upsweep::planning::Report;
use upsweep_js::{Plan, plans};
use wasm_bindgen::prelude::*;

/// Builds the plan of this name.
#[wasm_bindgen]
pub fn build(device: &str, name: &str, options: &str) -> Result<Plan, JsError> {
    Ok(Plan::new(device, name, options, plans::codec::build)?)
}

/// The bytes of content in a compressed file.
#[wasm_bindgen(js_name = contentLen)]
pub fn content_len(file: &[u8]) -> Result<usize, JsError> {
    Ok(upsweep::compress::content_len_of(file)?)
}

/// The length of the content that the two words of a report stand for.
#[wasm_bindgen(js_name = checkReport)]
pub fn check_report(len: u32, fault: u32) -> Result<usize, JsError> {
    Ok(bytemuck::cast::<_, Report>([len, fault]).result()?)
}

/// The stored form of the stream that has these options.
#[wasm_bindgen(js_name = newStream)]
pub fn new_stream(options: &str) -> Result<Vec<u8>, JsError> {
    Ok(plans::codec::new_stream(options)?.to_vec())
}

/// The stored form of the stream that these bytes start with.
#[wasm_bindgen(js_name = storedStream)]
pub fn stored_stream(start: &[u8]) -> Result<Vec<u8>, JsError> {
    Ok(upsweep_codec::Stream::from_bytes(start)?.to_vec())
}

/// What a stream's stored form says, as JSON.
#[wasm_bindgen(js_name = describeStream)]
pub fn describe_stream(stream: &[u8]) -> Result<String, JsError> {
    Ok(plans::codec::describe(&upsweep_codec::Stream::from_bytes(stream)?).to_string())
}

/// The start and the end of each packet in a coded frame. Both are 0 for one that is missing.
#[wasm_bindgen(js_name = packetRanges)]
pub fn packet_ranges(stream: &[u8], coded: &[u8]) -> Result<Vec<usize>, JsError> {
    let ranges = upsweep_codec::Stream::from_bytes(stream)?.packets(coded).flat_map(|packet| {
        let start = packet.first().map_or(0, |_| packet.as_ptr().addr() - coded.as_ptr().addr());
        [start, start + packet.len()]
    });
    Ok(ranges.collect())
}

/// The packets of a coded frame that are missing or damaged.
#[wasm_bindgen(js_name = lostPackets)]
pub fn lost_packets(stream: &[u8], coded: &[u8]) -> Result<Vec<usize>, JsError> {
    Ok(upsweep_codec::Stream::from_bytes(stream)?.lost_packets(coded))
}

/// See [`upsweep_codec::Assembler`].
#[wasm_bindgen]
pub struct Assembler(upsweep_codec::Assembler);

/// See [`upsweep_codec::Assembled`].
#[wasm_bindgen(getter_with_clone)]
pub struct Assembled {
    /// Modulo 4,096.
    pub number: u32,
    /// What to give a decoder.
    pub coded: Vec<u8>,
    /// How many packets did not come.
    pub missing: usize,
}

fn assembled(frames: Vec<upsweep_codec::Assembled>) -> Vec<Assembled> {
    let convert = |upsweep_codec::Assembled { number, coded, missing, .. }| Assembled {
        number,
        coded,
        missing,
    };
    frames.into_iter().map(convert).collect()
}

#[wasm_bindgen]
impl Assembler {
    /// It waits for up to `window` frames at once.
    #[wasm_bindgen(constructor)]
    pub fn new(stream: &[u8], window: usize) -> Result<Self, JsError> {
        let stream = upsweep_codec::Stream::from_bytes(stream)?;
        Ok(Self(upsweep_codec::Assembler::new(&stream).with_window(window)))
    }

    /// Takes a packet, and gives the frames that come out.
    pub fn push(&mut self, packet: &[u8]) -> Vec<Assembled> {
        assembled(self.0.push(packet))
    }

    /// Gives all frames that are waiting.
    pub fn flush(&mut self) -> Vec<Assembled> {
        assembled(self.0.flush())
    }
}
