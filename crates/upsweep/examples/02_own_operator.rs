//! Your own element type and operator: WGSL for a GPU, and closures for the CPU.

use bytemuck::{Pod, Zeroable};
use upsweep::{Device, Operator, Result};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Bounds {
    low: [f32; 2],
    high: [f32; 2],
}

const WGSL: &str = "
    struct Bounds { low: vec2f, high: vec2f }
    fn transform(point: vec2f) -> Bounds { return Bounds(point, point); }
    fn combine(a: Bounds, b: Bounds) -> Bounds { return Bounds(min(a.low, b.low), max(a.high, b.high)); }";

fn main() -> Result<()> {
    let nothing = Bounds { low: [f32::MAX; 2], high: [f32::MIN; 2] };
    let around = |a: Bounds, b: Bounds| Bounds {
        low: [0, 1].map(|axis| a.low[axis].min(b.low[axis])),
        high: [0, 1].map(|axis| a.high[axis].max(b.high[axis])),
    };
    let bounds = Operator::with_transform(
        WGSL,
        nothing,
        |point, _| Bounds { low: point, high: point },
        around,
    );

    // Two outlines, of three points and of two. The transform and the reduction are one pass.
    let points = [[0.0, 1.0], [4.0, -2.0], [1.0, 3.0], [7.0, 7.0], [8.0, 5.0]];
    for device in [Device::cpu(), Device::gpu()?] {
        let boxes = device.segmented_reduce(&points, &[0, 3, 5], &bounds)?;
        println!("{device}: {boxes:?}");
        assert_eq!(boxes[0], Bounds { low: [0.0, -2.0], high: [4.0, 3.0] });
    }
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
