//! A kernel of your own with a scan inside it, made of the block primitives. `04_fused_scan.wesl` is the kernel.

use upsweep::{BlockShader, Gpu, Result, wgpu};

const WORKGROUP: u32 = 256;

fn main() -> Result<()> {
    let gpu = Gpu::new()?;
    let device = gpu.device();
    // Each has a height and a speed.
    let particles = Vec::from_iter((0..100_000).map(|at| [(at % 97) as f32, -((at % 61) as f32)]));
    let tiles = particles.len().div_ceil(WORKGROUP as usize);

    let shader = BlockShader::builder(include_str!("04_fused_scan.wesl"))
        .workgroup(WORKGROUP)
        .build(&gpu)?;
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("move and cull"),
        layout: None,
        module: shader.module(),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });

    let (input, output) =
        (gpu.upload(&particles)?, gpu.upload(&vec![[0.0_f32; 2]; particles.len()])?);
    let (count, tile_state) = (gpu.upload(&[0_u32])?, shader.tile_state(tiles)?);
    let entries = (0..).zip([&input, &output, &count, &tile_state]);
    let entries = entries.map(|(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: buffer.as_entire_binding(),
    });
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &Vec::from_iter(entries),
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.dispatch_workgroups(tiles as u32, 1, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);

    let count = gpu.download::<u32>(&count)?[0] as usize;
    println!("{count} of {} particles are still in the air", particles.len());
    let moved = particles.iter().map(|&[height, speed]| [height + speed, speed]);
    let expected = Vec::from_iter(moved.filter(|&[height, _]| height >= 0.0));
    assert_eq!(gpu.download::<[f32; 2]>(&output)?[..count], expected);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
