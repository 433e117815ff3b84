//! Renders frames on the GPU, codes them there, and streams them over UDP on loopback, dropping one packet in fifty.
//! The receiver decodes on the CPU. It runs twice: once the receiver reports its losses, and once it waits for the refresh.
//!
//! `cargo run --release -p upsweep-codec --example stream_udp`

use std::net::UdpSocket;
use std::time::Duration;

use upsweep_codec::{
    Area, Assembled, Assembler, Decoder, Device, Encode, Format, Gpu, Layout, Matrix, Preset, Rate,
    Slice, Stream, Tune, wgpu,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const WIDTH: u32 = 640;
const HEIGHT: u32 = 360;
const FRAME_RATE: u32 = 60;
const REFRESH: u32 = 30;
const TEXTURE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// Half a bit a pixel.
const FRAME_BYTES: usize = (WIDTH * HEIGHT / 16) as usize;
/// Sent in place of a packet, after the last.
const END: &[u8] = b"end";

fn main() -> Result<()> {
    for (reports, name) in [(true, "with reports"), (false, "without")] {
        let Seen { frames, bytes, healing } = run(2 * FRAME_RATE, reports)?;
        let milliseconds = 1e3 * f64::from(healing.iter().sum::<u32>()) / f64::from(FRAME_RATE);
        println!(
            "{name}: {:.2} Mbit/s; {} lost packets healed, in {:.0} ms on average",
            8e-6 * bytes as f64 * f64::from(FRAME_RATE) / f64::from(frames),
            healing.len(),
            milliseconds / healing.len() as f64,
        );
    }
    Ok(())
}

/// What the receiver has had.
#[derive(Default)]
struct Seen {
    frames: u32,
    bytes: usize,
    /// For each lost packet, the frames until its area was no longer in doubt.
    healing: Vec<u32>,
}

fn run(frames: u32, reports: bool) -> Result<Seen> {
    let (sender, receiver) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    sender.connect(receiver.local_addr()?)?;
    receiver.connect(sender.local_addr()?)?;
    sender.set_nonblocking(true)?;
    receiver.set_read_timeout(Some(Duration::from_secs(120)))?;
    let receiving = std::thread::spawn(move || receive(&receiver, reports));
    send(&sender, frames)?;
    receiving.join().map_err(|_| "the receiver panicked")?
}

fn send(socket: &UdpSocket, frames: u32) -> Result<()> {
    let mut format = Format::new(WIDTH, HEIGHT, Layout::Yuv420);
    format.colour.matrix = Matrix::BT709;
    // At this rate, 32 tiles take about 500 bytes, and so fit an Ethernet frame.
    let stream =
        Stream::new(format, Preset::Fast)?.with_tune(Tune::Visual).with_refresh(REFRESH)?;
    let rate = Rate::Capped { quality: 85, max_bytes: FRAME_BYTES };

    let gpu = Gpu::new()?;
    let (scene, plan) =
        (Scene::new(gpu.device()), Encode::builder(&stream).texture(TEXTURE_FORMAT).build(&gpu)?);
    // The length and then the coded frame, so that one read brings both.
    let result = gpu.upload(&[0_u8; 4 + FRAME_BYTES])?;
    let (words, output) = (Slice::new(&result).at(0), Slice::new(&result).range(1..));

    // A real sender would repeat this, or send it by a reliable way.
    socket.send(&stream.to_vec())?;
    let (mut random, mut report) = (1_u32, [0_u16; 2]);
    for number in 0..frames {
        // A report is the number of a frame and of a packet.
        while socket.recv(bytemuck::cast_slice_mut(&mut report)).is_ok() {
            plan.report_loss(report[0].into(), &[report[1].into()]);
        }
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        scene.draw(&mut encoder, number);
        plan.record_texture(&mut encoder, &scene.texture, rate, number, output, words)?;
        gpu.queue().submit([encoder.finish()]);

        let result = gpu.download::<u32>(&result)?;
        let packets = stream.packets(bytemuck::cast_slice(&result[1..][..result[0] as usize]));
        for packet in packets.filter(|packet| !packet.is_empty()) {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            if random > u32::MAX / 50 {
                socket.send(packet)?;
            }
        }
        std::thread::sleep(Duration::from_secs(1) / FRAME_RATE);
    }
    socket.send(END)?;
    Ok(())
}

fn overlap(a: &Area, b: &Area) -> bool {
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
}

fn receive(socket: &UdpSocket, reports: bool) -> Result<Seen> {
    let mut datagram = vec![0; 1 << 16];
    let len = socket.recv(&mut datagram)?;
    let stream = Stream::from_bytes(&datagram[..len])?;
    let (mut assembler, mut decoder) =
        (Assembler::new(&stream).with_window(1), Decoder::new(&Device::cpu(), &stream));
    let (mut seen, mut unhealed) = (Seen::default(), Vec::new());
    loop {
        let len = socket.recv(&mut datagram)?;
        let is_end = datagram[..len] == *END;
        seen.bytes += len;
        for Assembled { number, coded, .. } in
            if is_end { assembler.flush() } else { assembler.push(&datagram[..len]) }
        {
            for packet in stream.lost_packets(&coded) {
                unhealed.push((number, stream.areas_of(packet)));
                if reports {
                    socket.send(bytemuck::cast_slice(&[number as u16, packet as u16]))?;
                }
            }
            let in_doubt = decoder.decode(&coded)?.in_doubt;
            let is_healed = |(_, areas): &mut (u32, Vec<Area>)| {
                !areas.iter().any(|area| in_doubt.iter().any(|other| overlap(area, other)))
            };
            seen.healing.extend(unhealed.extract_if(.., is_healed).map(|(lost, _)| number - lost));
            seen.frames += 1;
        }
        if is_end {
            return Ok(seen);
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
fn frames_arrive_and_their_losses_heal() {
    let seen = run(REFRESH + 10, true).unwrap();
    assert!(seen.frames > REFRESH && seen.bytes <= 41 * FRAME_BYTES && !seen.healing.is_empty());
}
