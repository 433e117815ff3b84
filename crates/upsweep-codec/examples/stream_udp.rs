//! Renders frames on the GPU, codes them there, and streams them over UDP on loopback, dropping one
//! packet in twenty. The receiver decodes on the CPU, and keeps the last frame's pixels where packets are lost.
//!
//! `cargo run --release -p upsweep-codec --example stream_udp`

use std::net::UdpSocket;
use std::time::Duration;

use upsweep_codec::{
    Assembled, Assembler, Concealment, Decoder, Device, Encode, Format, Frame, Gpu, Layout, Matrix,
    Preset, Rate, Slice, Stream, Tune, wgpu,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const WIDTH: u32 = 640;
const HEIGHT: u32 = 360;
const FRAMES: u32 = 30;
const TEXTURE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// One bit a pixel.
const FRAME_BYTES: usize = (WIDTH * HEIGHT / 8) as usize;
/// Sent in place of a packet, after the last.
const END: &[u8] = b"end";

fn main() -> Result<()> {
    let (frames, lost_pixels) = run()?;
    println!(
        "{frames} frames; {:.1}% of their pixels concealed",
        100.0 * f64::from(lost_pixels) / f64::from(frames * WIDTH * HEIGHT)
    );
    Ok(())
}

fn run() -> Result<(u32, u32)> {
    let (sender, receiver) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    sender.connect(receiver.local_addr()?)?;
    receiver.connect(sender.local_addr()?)?;
    receiver.set_read_timeout(Some(Duration::from_secs(120)))?;
    let receiving = std::thread::spawn(move || receive(&receiver));
    send(&sender)?;
    receiving.join().map_err(|_| "the receiver panicked")?
}

fn send(socket: &UdpSocket) -> Result<()> {
    let mut format = Format::new(WIDTH, HEIGHT, Layout::Yuv420);
    format.colour.matrix = Matrix::BT709;
    // At this rate, 16 tiles take about 500 bytes, and so fit an Ethernet frame.
    let stream =
        Stream::new(format, Preset::Fast)?.with_tune(Tune::Visual).with_tiles_per_packet(16)?;

    let gpu = Gpu::new()?;
    let (scene, plan) =
        (Scene::new(gpu.device()), Encode::builder(&stream).texture(TEXTURE_FORMAT).build(&gpu)?);
    // The length and then the coded frame, so that one read brings both.
    let result = gpu.upload(&[0_u8; 4 + FRAME_BYTES])?;
    let (words, output) = (Slice::new(&result).at(0), Slice::new(&result).range(1..));

    // A real sender would repeat this, or send it by a reliable way.
    socket.send(&stream.to_vec())?;
    let mut random = 1_u32;
    for number in 0..FRAMES {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        scene.draw(&mut encoder, number);
        plan.record_texture(
            &mut encoder,
            &scene.texture,
            Rate::MaxBytes(FRAME_BYTES),
            number,
            output,
            words,
        )?;
        gpu.queue().submit([encoder.finish()]);

        let result = gpu.download::<u32>(&result)?;
        for packet in stream.packets(bytemuck::cast_slice(&result[1..][..result[0] as usize])) {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            if random > u32::MAX / 20 {
                socket.send(packet)?;
            }
        }
        std::thread::sleep(Duration::from_secs(1) / 60);
    }
    socket.send(END)?;
    Ok(())
}

/// Gives the frames shown, and their pixels that were concealed.
fn receive(socket: &UdpSocket) -> Result<(u32, u32)> {
    let mut datagram = vec![0; 1 << 16];
    let len = socket.recv(&mut datagram)?;
    let stream = Stream::from_bytes(&datagram[..len])?;
    let (mut assembler, mut decoder) =
        (Assembler::new(&stream), Decoder::new(&Device::cpu(), &stream));
    let (mut screen, mut frames, mut lost_pixels) = (Frame::zeroed(stream.format())?, 0, 0);
    loop {
        let len = socket.recv(&mut datagram)?;
        let is_end = datagram[..len] == *END;
        for Assembled { number, coded, missing, .. } in
            if is_end { assembler.flush() } else { assembler.push(&datagram[..len]) }
        {
            let concealment =
                if frames == 0 { Concealment::Interpolate } else { Concealment::Keep };
            let lost = decoder.decode_into(&coded, &mut screen, concealment)?;
            println!(
                "frame {number}: {} bytes, {missing} of {} packets lost",
                coded.len(),
                stream.packet_count()
            );
            lost_pixels += lost.iter().map(|area| area.width * area.height).sum::<u32>();
            frames += 1;
        }
        if is_end {
            return Ok((frames, lost_pixels));
        }
    }
}

/// What stands for a game.
struct Scene {
    texture: wgpu::Texture,
    pipeline: wgpu::RenderPipeline,
}

impl Scene {
    fn new(device: &wgpu::Device) -> Self {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("screen"),
            size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TEXTURE_FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            #[cfg(feature = "wgpu-31")]
            texture_binding_view_dimension: None,
        });
        let module = &device.create_shader_module(wgpu::include_wgsl!("stream_udp.wgsl"));
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("scene"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(TEXTURE_FORMAT.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Self { texture, pipeline }
    }

    fn draw(&self, encoder: &mut wgpu::CommandEncoder, number: u32) {
        let view = &self.texture.create_view(&Default::default());
        let target = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.draw(0..3, number..number + 1);
    }
}

#[test]
fn frames_arrive_with_some_of_their_area_concealed() {
    let (frames, lost_pixels) = run().unwrap();
    assert!(frames > FRAMES / 2 && (1..frames * WIDTH * HEIGHT / 2).contains(&lost_pixels));
}
