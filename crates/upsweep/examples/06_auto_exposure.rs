//! Auto-exposure of an HDR texture. One call counts the logarithm of each texel's luminance and leaves two percentiles on
//! the GPU, where the tone mapper reads them. It writes `exposure.png`.

use std::error::Error;

use upsweep::wgpu::util::{DeviceExt, TextureDataOrder};
use upsweep::{Bins, Gpu, Histogram, f16, wgpu};

const WIDTH: u32 = 960;
const HEIGHT: u32 = 540;

// Black would have no logarithm, so it gets a luminance that is clamped into the first bin.
const STOPS: &str = "
    fn transform(texel: vec4f) -> f32 {
        return log2(max(dot(texel.rgb, vec3(0.2126, 0.7152, 0.0722)), 1e-9));
    }";

const TONE_MAP: &str = "
    @group(0) @binding(0) var hdr: texture_2d<f32>;
    @group(0) @binding(1) var<storage, read> stops: vec2f;
    @group(0) @binding(2) var<storage, read_write> pixels: array<u32>;

    @compute @workgroup_size(8, 4)
    fn tone_map(@builtin(global_invocation_id) id: vec3u) {
        // Midway between the two percentiles becomes middle grey, however bright the sun is.
        let exposed = textureLoad(hdr, id.xy, 0).rgb * 0.18 / exp2((stops.x + stops.y) / 2.0);
        let encoded = pow(exposed / (1.0 + exposed), vec3(1.0 / 2.2));
        pixels[id.y * textureDimensions(hdr).x + id.x] = pack4x8unorm(vec4(encoded, 1.0));
    }";

/// A low sun over dark hills, which spans about sixteen stops.
fn landscape(index: u32, brightness: f32) -> [f16; 4] {
    let (x, y) = ((index % WIDTH) as f32 / HEIGHT as f32, (index / WIDTH) as f32 / HEIGHT as f32);
    let glow = 0.02 / ((x - 1.2).hypot(y - 0.4).max(0.04) - 0.035).powi(2);
    let ridges = (1..4_u8)
        .map(f32::from)
        .filter(|ridge| y > 0.42 + 0.12 * ridge + 0.04 * (x * (3.0 + ridge) + 2.0 * ridge).sin());
    let colour = match ridges.count() as i32 {
        0 => [0.3 + 2.0 * y + glow, 0.6 + y + 0.7 * glow, 1.5 + 0.3 * glow],
        nearness => [0.5, 0.7, 0.6].map(|channel| channel * 0.3_f32.powi(nearness)),
    };
    [colour[0], colour[1], colour[2], 1.0].map(|channel| f16::from_f32(channel * brightness))
}

fn exposed(gpu: &Gpu, brightness: f32) -> upsweep::Result<Vec<u8>> {
    let (device, texels) =
        (gpu.device(), Vec::from_iter((0..WIDTH * HEIGHT).map(|at| landscape(at, brightness))));
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba16Float,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        #[cfg(feature = "wgpu-31")]
        texture_binding_view_dimension: None,
    };
    let hdr = device.create_texture_with_data(
        gpu.queue(),
        &descriptor,
        TextureDataOrder::default(),
        bytemuck::cast_slice(&texels),
    );
    let hdr = hdr.create_view(&Default::default());
    let (counts, stops) = (gpu.upload(&[0_u32; 256])?, gpu.upload(&[0.0_f32; 2])?);
    let pixels = gpu.upload(&vec![0_u32; texels.len()])?;

    // Once: the plan, and the tone mapper.
    let meter = Histogram::<f32>::builder()
        .label("exposure")
        .texture(STOPS)
        .bins(Bins::even(256, -16.0, 16.0).clamped())
        .percentiles(&[20.0, 90.0])
        .build(gpu)?;
    let source = wgpu::ShaderSource::Wgsl(TONE_MAP.into());
    let tone_map = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let resources = [
        wgpu::BindingResource::TextureView(&hdr),
        stops.as_entire_binding(),
        pixels.as_entire_binding(),
    ];
    let entries =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    let (layout, entries) = (&tone_map.get_bind_group_layout(0), &Vec::from_iter(entries));
    let resources =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });

    // Each frame: both, in one pass.
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    meter.record_texture_with_percentiles(&mut pass, &hdr, &counts, &stops)?;
    pass.set_pipeline(&tone_map);
    pass.set_bind_group(0, &resources, &[]);
    pass.dispatch_workgroups(WIDTH / 8, HEIGHT / 4, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
    Ok(gpu.download(&pixels)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let pixels = exposed(&Gpu::new()?, 40.0)?;
    let mut file = png::Encoder::new(std::fs::File::create("exposure.png")?, WIDTH, HEIGHT);
    file.set_color(png::ColorType::Rgba);
    Ok(file.write_header()?.write_image_data(&pixels)?)
}

#[test]
fn dusk_and_noon_give_the_same_well_exposed_picture() {
    let gpu = Gpu::new().unwrap();
    let [dusk, noon] = [0.02, 40.0].map(|brightness| exposed(&gpu, brightness).unwrap());
    assert!(dusk.iter().zip(&noon).all(|(&dusk, &noon)| dusk.abs_diff(noon) <= 3));
    let mean = noon.iter().skip(1).step_by(4).map(|&green| u32::from(green)).sum::<u32>()
        / (WIDTH * HEIGHT);
    assert!((90..160).contains(&mean), "{mean}");
}
