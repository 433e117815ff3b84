//! From and to textures, with the same samples as a conversion on the CPU.

use upsweep::wgpu::util::DeviceExt;
use upsweep::wgpu::{self, Texture, TextureFormat, TextureUsages};
use upsweep_codec::{
    Decode, Encode, Format, Frame, Gpu, Layout, Matrix, Preset, Range, Rate, Siting, Slice, Stream,
};
use upsweep_gpu::plan::Scratch;

use crate::harness::{GPUS, encode};
use crate::pictures::{draw, noise};
use crate::plans::submit;

pub const SIZE: wgpu::Extent3d = wgpu::Extent3d { width: 37, height: 21, depth_or_array_layers: 1 };

pub fn texture(gpu: &Gpu, format: TextureFormat, usage: TextureUsages, texels: &[u8]) -> Texture {
    let dimension = wgpu::TextureDimension::D2;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: SIZE,
        mip_level_count: 1,
        sample_count: 1,
        dimension,
        format,
        usage,
        view_formats: &[],
        #[cfg(feature = "wgpu-31")]
        texture_binding_view_dimension: None,
    };
    gpu.device().create_texture_with_data(gpu.queue(), &descriptor, Default::default(), texels)
}

fn texels_of(rgba: &Frame, format: TextureFormat) -> Vec<u8> {
    let pixels = (0..(SIZE.width * SIZE.height) as usize)
        .map(|at| [0, 1, 2, 3].map(|channel| u32::from(rgba.sample(4 * at + channel))));
    match format {
        TextureFormat::Bgra8UnormSrgb => {
            pixels.flat_map(|[r, g, b, a]| [b, g, r, a].map(|sample| sample as u8)).collect()
        }
        TextureFormat::Rgb10a2Unorm => pixels
            .flat_map(|[r, g, b, a]| (r | g << 10 | b << 20 | a >> 8 << 30).to_le_bytes())
            .collect(),
        _ => rgba.bytes().to_vec(),
    }
}

#[test]
fn textures_go_in_and_out_as_the_cpu_converts_them() {
    let cases = [
        (TextureFormat::Rgba8Unorm, 8, Layout::Rgba, 8, Siting::Unspecified),
        (TextureFormat::Bgra8UnormSrgb, 8, Layout::Nv12, 8, Siting::Left),
        (TextureFormat::Bgra8UnormSrgb, 8, Layout::Nv12, 8, Siting::Centre),
        (TextureFormat::Rgb10a2Unorm, 10, Layout::Yuva420, 10, Siting::TopLeft),
        (TextureFormat::Rgba16Uint, 16, Layout::Yuv422, 12, Siting::Left),
    ];
    let gpu = &GPUS[0];
    for (texture_format, bits, layout, depth, siting) in cases {
        let mut format = Format::new(SIZE.width, SIZE.height, layout).with_depth(depth);
        (format.colour.matrix, format.colour.siting) = (Matrix::BT709, siting);
        let mut as_rgba = format.with_layout(Layout::Rgba).with_depth(bits);
        as_rgba.colour.range = Range::Full;
        // Alpha keeps to what two bits can hold.
        let random = noise(as_rgba.with_depth(16));
        let rgba = draw(as_rgba, |channel, x, y| {
            if channel == 3 {
                (x % 4) as u16 * 0x5555
            } else {
                random.sample(4 * (y * 37 + x) + channel)
            }
        });
        let (stream, frame) =
            (Stream::new(format, Preset::Fast).unwrap(), rgba.convert(format).unwrap());

        let (texels, usage) =
            (texels_of(&rgba, texture_format), TextureUsages::COPY_SRC | TextureUsages::COPY_DST);
        let [source, target] = [&texels, &vec![0; texels.len()]]
            .map(|texels| texture(gpu, texture_format, usage, texels));
        let [coded, words] = [stream.max_coded_len(), 4 * stream.packet_count()]
            .map(|len| gpu.upload(&vec![0_u8; len]).unwrap());
        let row_len = texels.len() / SIZE.height as usize;
        let pitch = upsweep_gpu::texture::pitch(row_len);
        let rows = Scratch::new(gpu, "rows", pitch * SIZE.height as usize / 4).unwrap();
        submit(gpu, |encoder| {
            Encode::builder(&stream).texture(texture_format).build(gpu)?.record_texture(
                encoder,
                &source,
                Rate::Lossless,
                0,
                &coded,
                &words,
            )?;
            Decode::builder(&stream)
                .texture(texture_format)
                .build(gpu)?
                .record_texture(encoder, &coded, &target, &words)?;
            Ok(upsweep_gpu::texture::read(gpu, encoder, &target, &rows)?)
        })
        .unwrap();

        let expected = encode(&stream, &frame, Rate::Lossless);
        assert!(
            gpu.download::<u8>(Slice::new(&coded).range(..expected.len())).unwrap() == expected,
            "from {texture_format:?}"
        );
        let found: Vec<u8> = gpu
            .download::<u8>(rows.buffer())
            .unwrap()
            .chunks(pitch)
            .flat_map(|row| &row[..row_len])
            .copied()
            .collect();
        assert!(
            found == texels_of(&frame.convert(as_rgba).unwrap(), texture_format),
            "to {texture_format:?}"
        );
    }
}

#[test]
fn textures_that_cannot_serve_are_refused_by_their_cause() {
    let (gpu, format) = (&GPUS[0], TextureFormat::Rgba8Unorm);
    let builder = |height| {
        Encode::builder(
            &Stream::new(Format::new(SIZE.width, height, Layout::Rgba), Preset::Fast).unwrap(),
        )
    };
    let (unreadable, room) = (
        texture(gpu, format, TextureUsages::COPY_DST, &[0; 37 * 21 * 4]),
        gpu.upload(&[0_u32; 101]).unwrap(),
    );
    let refusal = |builder: upsweep_codec::EncodeBuilder| {
        let (output, words) = (Slice::new(&room).range(1..), Slice::new(&room).at(0));
        let outcome = submit(gpu, |encoder| {
            builder.build(gpu)?.record_texture(
                encoder,
                &unreadable,
                Rate::MaxBytes(400),
                0,
                output,
                words,
            )
        });
        outcome.unwrap_err().to_string()
    };
    assert!(refusal(builder(21)).contains("call `texture`"));
    assert!(refusal(builder(21).texture(TextureFormat::R8Unorm)).contains("R8Unorm is none of"));
    assert!(
        refusal(builder(20).texture(format))
            .contains("it is 37x21 Rgba8Unorm, but the plan is for 37x20")
    );
    assert!(refusal(builder(21).texture(format)).contains("without the COPY_SRC usage"));
}
