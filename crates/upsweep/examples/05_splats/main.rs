//! A tile-based rasteriser of Gaussian splats, with no read-back within a frame. It draws a million splats of its own, or
//! those of the `.ply` file that it is given, into `splats.png`, and prints how long each stage took.

mod renderer;
mod scene;

use std::error::Error;
use std::fs::File;

use upsweep::{Gpu, wgpu};

use self::renderer::{Renderer, STAGES};
use self::scene::{Camera, Splat};

const SIZE: [u32; 2] = [1920, 1080];

/// A renderer that has drawn a whole frame.
fn drawn(gpu: &Gpu, splats: &[Splat], camera: Camera) -> upsweep::Result<Renderer> {
    let mut renderer = Renderer::new(gpu, splats, camera)?;
    renderer.render(camera, None)?;
    if renderer.grow()? {
        renderer.render(camera, None)?;
    }
    Ok(renderer)
}

/// Each stage's milliseconds, in the last of the frames that fill a second. Those bring the GPU to its full clock.
fn times(gpu: &Gpu, renderer: &Renderer, camera: Camera) -> upsweep::Result<Vec<f64>> {
    let (device, count) = (gpu.device(), 2 * STAGES.len() as u32);
    let queries = device.create_query_set(&wgpu::QuerySetDescriptor {
        label: None,
        ty: wgpu::QueryType::Timestamp,
        count,
    });
    let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
    let size = 8 * u64::from(count);
    let stamps = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    });
    let (start, tick) =
        (std::time::Instant::now(), f64::from(gpu.queue().get_timestamp_period()) / 1e6);
    loop {
        renderer.render(camera, Some(&queries))?;
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(&queries, 0..count, &stamps, 0);
        gpu.queue().submit([encoder.finish()]);
        let stages = gpu.download::<[u64; 2]>(&stamps)?;
        if start.elapsed().as_secs() > 0 {
            return Ok(stages
                .into_iter()
                .map(|[start, end]| end.saturating_sub(start) as f64 * tick)
                .collect());
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let splats = match std::env::args_os().nth(1) {
        Some(path) => scene::read(std::io::BufReader::new(File::open(path)?))?,
        None => scene::knot(1_000_000),
    };
    let (gpu, camera) = (Gpu::new()?, Camera::facing(&splats, SIZE)?);
    let renderer = drawn(&gpu, &splats, camera)?;
    let mut file = png::Encoder::new(File::create("splats.png")?, SIZE[0], SIZE[1]);
    file.set_color(png::ColorType::Rgba);
    file.write_header()?.write_image_data(&gpu.download(&renderer.pixels)?)?;

    println!("{} splats on {}", splats.len(), gpu.info().name);
    if gpu.device().features().contains(wgpu::Features::TIMESTAMP_QUERY) {
        let (mut total, mut ours) = (0.0, 0.0);
        for ((name, is_ours), ms) in STAGES.into_iter().zip(times(&gpu, &renderer, camera)?) {
            println!("{ms:9.3} ms  {name}");
            (total, ours) = (total + ms, if is_ours { ours + ms } else { ours });
        }
        println!("{total:9.3} ms  in all, of which {:.0}% is upsweep's", 100.0 * ours / total);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Blends round splats into every pixel, from the back, with no tiles.
    fn painted(splats: &[Splat], camera: Camera) -> Vec<[f32; 3]> {
        let [width, height] = camera.size.map(|side| side as usize);
        let mut splats = Vec::from_iter(splats.iter().filter(|splat| splat.position[2] > 0.0));
        splats.sort_by(|a, b| b.position[2].total_cmp(&a.position[2]));
        let mut pixels = vec![[0.0; 3]; width * height];
        for Splat { position: [x, y, z], opacity, scale, colour, .. } in splats {
            let (x, y, variance) = (x / z, y / z, (scale[0] * camera.focal / z).powi(2));
            let [xx, xy, yy] =
                [variance * (1.0 + x * x) + 0.3, variance * x * y, variance * (1.0 + y * y) + 0.3];
            for (at, pixel) in pixels.iter_mut().enumerate() {
                let across = (at % width) as f32 + 0.5 - width as f32 / 2.0 - x * camera.focal;
                let down = (at / width) as f32 + 0.5 - height as f32 / 2.0 - y * camera.focal;
                let squared = (yy * across * across - 2.0 * xy * across * down + xx * down * down)
                    / (xx * yy - xy * xy);
                let alpha = opacity * (-squared / 2.0).exp();
                *pixel = std::array::from_fn(|channel| {
                    pixel[channel] * (1.0 - alpha) + colour[channel] * alpha
                });
            }
        }
        pixels
    }

    #[test]
    fn the_picture_is_that_of_a_painter_once_the_renderer_has_grown() {
        let (gpu, camera) = (Gpu::new().unwrap(), Camera::new([0.0; 3], [100, 70]));
        // Every fifth is behind the camera. The others overlap in depth, and some tiles have more than a batch.
        let round = |(index, splat): (usize, Splat)| {
            let [x, y, z] = splat.position;
            let position = [x, y, if index % 5 == 0 { -8.0 } else { z + 8.0 }];
            Splat { position, scale: [0.25; 4], opacity: 0.3, ..splat }
        };
        let splats = Vec::from_iter(scene::knot(2_000).into_iter().enumerate().map(round));
        let mut renderer = Renderer::new(&gpu, &splats, camera).unwrap();
        let worst_error = |renderer: &Renderer| {
            renderer.render(camera, None).unwrap();
            let pixels = gpu
                .download::<[u8; 4]>(&renderer.pixels)
                .unwrap()
                .into_iter()
                .zip(painted(&splats, camera));
            let errors = pixels.flat_map(|(found, own)| {
                (0..3).map(move |at| (f32::from(found[at]) - 255.0 * own[at]).abs())
            });
            errors.fold(0.0, f32::max)
        };
        assert!(worst_error(&renderer) > 50.0);
        assert!(renderer.grow().unwrap());
        // The renderer cuts a splat off three standard deviations out.
        assert!(worst_error(&renderer) < 4.0, "{}", worst_error(&renderer));
        assert!(!renderer.grow().unwrap());
    }

    #[test]
    fn a_splat_from_a_file_is_turned_by_its_rotation() {
        let names = "x y z nx f_dc_0 f_dc_1 f_dc_2 f_rest_0 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";
        let properties =
            String::from_iter(names.split(' ').map(|name| format!("property float {name}\n")));
        let header = format!(
            "ply\nformat binary_little_endian 1.0\nelement vertex 1\n{properties}end_header\n"
        );
        // It is red and long in x, and an eighth of a turn takes that axis down and to the right.
        let vertex = [
            0.0_f32, 0.0, 4.0, 0.0, 1.8, -2.0, -2.0, 9.0, 5.0, 0.0, -2.5, -2.5, 2.414, 0.0, 0.0,
            1.0,
        ];
        let file = [header.as_bytes(), vertex.map(f32::to_le_bytes).as_flattened()].concat();
        assert!(scene::read(&file[..file.len() - 1]).is_err());

        let (gpu, camera) = (Gpu::new().unwrap(), Camera::new([0.0; 3], [64, 64]));
        let renderer = drawn(&gpu, &scene::read(&file[..]).unwrap(), camera).unwrap();
        let pixels = gpu.download::<[u8; 4]>(&renderer.pixels).unwrap();
        assert!(
            matches!(pixels[40 * 64 + 40], [180..200, 0, 0, 255]),
            "{:?}",
            pixels[40 * 64 + 40]
        );
        assert_eq!(pixels[24 * 64 + 40], [0, 0, 0, 255]);
    }
}
