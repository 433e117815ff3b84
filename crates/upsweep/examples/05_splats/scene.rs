//! The splats, which are made up or read from a file, and a camera that sees them.

use std::error::Error;
use std::f32::consts::TAU;
use std::io::BufRead;

use bytemuck::{Pod, Zeroable};

/// As in `camera.wgsl`, where a vector of three takes the room of four.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Splat {
    pub position: [f32; 3],
    pub opacity: f32,
    pub scale: [f32; 4],
    pub rotation: [f32; 4],
    pub colour: [f32; 4],
}

/// As in `camera.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    pub position: [f32; 3],
    pub focal: f32,
    pub size: [u32; 2],
    pub tiles: [u32; 2],
}

impl Camera {
    pub fn new(position: [f32; 3], size: [u32; 2]) -> Self {
        Self { position, focal: size[1] as f32, size, tiles: size.map(|side| side.div_ceil(16)) }
    }

    /// It stands back from the middle of the splats. Captures have stray ones far out, so it goes by quantiles.
    pub fn facing(splats: &[Splat], size: [u32; 2]) -> upsweep::Result<Self> {
        let (mut middle, mut radius) = ([0.0; 3], 0.01_f32);
        for (axis, middle) in middle.iter_mut().enumerate() {
            let mut places = Vec::from_iter(splats.iter().map(|splat| splat.position[axis]));
            upsweep::Device::cpu().sort(&mut places)?;
            let [low, high] = [1, 9].map(|tenths| places[places.len() * tenths / 10]);
            (*middle, radius) = (low.midpoint(high), radius.max((high - low) / 2.0));
        }
        Ok(Self::new([middle[0], middle[1], middle[2] - 4.0 * radius], size))
    }
}

/// A trefoil knot, whose surface is covered in flat splats and lit from above.
pub fn knot(count: usize) -> Vec<Splat> {
    let size = 6.0 / (count as f32).sqrt();
    let splat = |index: usize| {
        let along = TAU * index as f32 / count as f32;
        // The golden ratio spreads the splats evenly around the tube.
        let around = TAU * (index as f64 * 0.618_033_988_749_895).fract() as f32;
        let ((sine, cosine), (wave, swell)) = ((2.0 * along).sin_cos(), (3.0 * along).sin_cos());
        let normal = [around.cos() * cosine, around.cos() * sine, around.sin()];
        let core = [(2.0 + swell) * cosine, (2.0 + swell) * sine, wave];
        let light = 0.25 + 0.75 * (-0.3 * normal[0] - 0.6 * normal[1] - 0.74 * normal[2]).max(0.0);
        Splat {
            position: std::array::from_fn(|axis| core[axis] + 0.45 * normal[axis]),
            opacity: 0.8,
            scale: [size, size, size / 4.0, 0.0],
            // It turns the thin axis to the normal.
            rotation: unit([1.0001 + normal[2], -normal[1], normal[0], 0.0]),
            colour: [0.0, 1.0, 2.0, 0.0]
                .map(|third| light * (0.6 + 0.4 * (along + third * TAU / 3.0).cos())),
        }
    };
    (0..count).map(splat).collect()
}

fn unit(quaternion: [f32; 4]) -> [f32; 4] {
    let length = quaternion.iter().map(|part| part * part).sum::<f32>().sqrt();
    quaternion.map(|part| part / length)
}

#[derive(serde::Deserialize)]
struct Ply {
    vertex: Vec<Vertex>,
}

/// What Kerbl and others' trainer writes for a splat. The colours that depend on the view are left out.
#[derive(serde::Deserialize)]
struct Vertex {
    x: f32,
    y: f32,
    z: f32,
    f_dc_0: f32,
    f_dc_1: f32,
    f_dc_2: f32,
    opacity: f32,
    scale_0: f32,
    scale_1: f32,
    scale_2: f32,
    rot_0: f32,
    rot_1: f32,
    rot_2: f32,
    rot_3: f32,
}

/// Reads a `.ply` file of splats. It holds the logit of an opacity, the logarithm of a scale, and for a colour the
/// weight of the constant spherical harmonic.
pub fn read(file: impl BufRead) -> Result<Vec<Splat>, Box<dyn Error>> {
    let splat = |own: Vertex| Splat {
        position: [own.x, own.y, own.z],
        opacity: 1.0 / (1.0 + (-own.opacity).exp()),
        scale: [own.scale_0, own.scale_1, own.scale_2, 0.0].map(f32::exp),
        rotation: unit([own.rot_0, own.rot_1, own.rot_2, own.rot_3]),
        colour: [own.f_dc_0, own.f_dc_1, own.f_dc_2, 0.0]
            .map(|dc| (0.5 + 0.282_094_8 * dc).max(0.0)),
    };
    let Ply { vertex } = serde_ply::from_reader(file)?;
    if vertex.is_empty() {
        return Err("the file has no splats".into());
    }
    Ok(vertex.into_iter().map(splat).collect())
}
