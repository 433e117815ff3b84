//! Bad arguments to plans get an error that names the cause, and leave the encoder usable.

use upsweep::wgpu::{BufferDescriptor, BufferUsages};
use upsweep::{Bins, Device, Error, Gpu, Histogram, Keep, Len, Reduce, Scan, Select, Slice, Sort};

use crate::harness::on_gpu::gpus;

#[track_caller]
pub fn says<T>(outcome: Result<T, impl ToString>, cause: &str) {
    let message = outcome.err().expect("an error").to_string();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}

#[test]
fn bad_slices() {
    for (_, gpu) in gpus() {
        let scan = Scan::<u32>::builder().capacity(8).build(gpu).unwrap();
        let sort = Sort::<u32>::builder().values::<u32>().capacity(8).build(gpu).unwrap();
        let select = Select::<u32>::builder().capacity(8).build(gpu).unwrap();
        let (a, b) = (gpu.upload(&[1_u32; 20]).unwrap(), gpu.upload(&[2_u32; 20]).unwrap());
        let (all_a, all_b) = (Slice::<u32>::new(&a), Slice::<u32>::new(&b));
        let (eight, other) = (all_a.range(..8), all_b.range(..8));
        let descriptor = BufferDescriptor {
            label: None,
            size: 32,
            usage: BufferUsages::VERTEX,
            mapped_at_creation: false,
        };
        let vertices = gpu.device().create_buffer(&descriptor);

        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut record = |input, output, len| scan.record(&mut encoder, input, output, len);
        says(
            record(all_a.range(15..23), other, Len::All),
            "`input` covers elements 15..23, but its buffer has only 20",
        );
        says(record(eight.range(..9), other, Len::All), "only 8");
        says(record(all_a.range(21..), other, Len::All), "21..20");
        says(record(all_a.range(..=usize::MAX), other, Len::All), "only 20");
        says(record(eight, all_a.range(7..15), Len::All), "`output` overlaps `input`");
        says(record(eight, other, Len::OnGpu(all_b.at(3))), "`output` overlaps `len`");
        says(record(eight, other, Len::OnGpu(all_b.range(9..9))), "`len` has 0 elements");
        says(
            record(eight, other.range(..7), Len::All),
            "`output` has 7 elements, but 8 are needed",
        );
        says(
            record(eight.range(..2), other, Len::Exactly(3)),
            "`input` has 2 elements, but 3 are needed",
        );
        says(record(all_a, all_b, Len::All), "20 is above the plan's capacity of 8");
        says(
            record(eight, Slice::new(&vertices), Len::All),
            "`output` was created without the STORAGE usage",
        );
        says(
            scan.record_with_total(&mut encoder, eight, eight, all_a.at(7), Len::All),
            "`total` overlaps `output`",
        );
        says(
            sort.record(&mut encoder, eight, other.range(..7), Len::All),
            "`keys` has 8 elements, but `values` has 7",
        );
        says(sort.record(&mut encoder, eight, eight, Len::All), "`values` overlaps `keys`");
        let (count, short_mask) = (all_b.at(9), Keep::mask(all_a.range(10..17)));
        says(
            select.record(&mut encoder, eight, short_mask, other, count, Len::All),
            "`mask` has 7",
        );
        says(
            select.record(&mut encoder, eight, Keep::mask(eight), eight, count, Len::All),
            "overlaps `input`",
        );
        says(gpu.download::<u32>(&vertices), "COPY_SRC");

        let destroyed = gpu.upload(&[0_u32; 8]).unwrap();
        destroyed.destroy();
        says(scan.record(&mut encoder, eight, &destroyed, Len::All), "destroyed");

        scan.record(&mut encoder, eight.range(..2), other, Len::All).unwrap();
        gpu.queue().submit([encoder.finish()]);
        assert_eq!(gpu.download(other).unwrap(), [1, 2, 2, 2, 2, 2, 2, 2]);
        assert_eq!(gpu.download(all_a).unwrap(), [1; 20]);
    }
}

#[test]
fn bad_plans() {
    for (_, gpu) in gpus() {
        says(Reduce::<u32>::builder().build(gpu), "call `capacity`");
        says(Sort::<u32>::builder().capacity(usize::MAX).build(gpu), "that a plan can take");
        says(Sort::<u32>::builder().bits(8..40).capacity(1).build(gpu), "8..40");
        says(Histogram::<f32>::builder().capacity(1).build(gpu), "8- or 16-bit");
        says(
            Histogram::<u8>::builder().bins(Bins::even(0, 0.0, 1.0)).capacity(1).build(gpu),
            "not 0",
        );
        says(
            Histogram::<u8>::builder().bins(Bins::even(2, 1.0, 0.0)).capacity(1).build(gpu),
            "inverted",
        );
        let words = gpu.device().limits().max_storage_buffer_binding_size as usize / 4;
        says(Scan::<u32>::builder().capacity(words + 1).build(gpu), "capacity");
    }
}

#[test]
fn a_gpu_without_f64_says_why_it_cannot_sum_those_and_does_all_else() {
    let (device, queue) =
        pollster::block_on(Gpu::adapters()[0].request_device(&Default::default())).unwrap();
    let device = Device::from(Gpu::from_wgpu(&device, &queue));
    assert!(matches!(device.sum(&[1.0_f64]), Err(Error::UnsupportedOnGpu { element: "f64", .. })));
    says(device.inclusive_scan(&[1.0_f64]), "SHADER_F64");
    assert_eq!(
        (device.sum(&[1_i64 << 40, -2]), device.max(&[0.5_f64, 2.5])),
        (Ok((1 << 40) - 2), Ok(Some(2.5)))
    );
    assert_eq!(Device::auto().sum(&[1.0_f64, 2.0]), Ok(3.0));
}

#[test]
fn an_unknown_adapter_is_named_beside_the_known_ones() {
    let (_, gpu) = gpus().next().unwrap();
    says(Gpu::named("no such card"), "no such card");
    says(Gpu::named("no such card"), &gpu.info().name);
}

#[test]
fn a_length_past_a_capacity_names_the_argument_and_the_setting() {
    let (_, gpu) = gpus().next().unwrap();
    let [long, short, other, count] =
        [20, 4, 20, 1].map(|len| gpu.upload(&vec![0_u32; len]).unwrap());
    let encoder = &mut gpu.device().create_command_encoder(&Default::default());

    let scatter = upsweep::Scatter::<u32>::builder().capacity(8).build(gpu).unwrap();
    says(scatter.record(encoder, &short, &short, &long, Len::All), "in `output`, a length of 20");
    let decode =
        upsweep::RleDecode::<u32>::builder().capacity(99).run_capacity(8).build(gpu).unwrap();
    says(decode.record(encoder, &long, &long, &other, &count, Len::All), "run_capacity of 8");
}

#[test]
fn limits_below_the_defaults_are_named() {
    use upsweep::wgpu::{self, Limits};

    let usual = Limits::default;
    for (required_limits, cause) in [
        (Limits { max_storage_buffers_per_shader_stage: 4, ..usual() }, "storage buffers"),
        (
            Limits { max_compute_invocations_per_workgroup: 128, ..usual() },
            "threads in a workgroup",
        ),
        (Limits { max_compute_workgroup_storage_size: 1024, ..usual() }, "workgroup memory"),
    ] {
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = wgpu::Device::noop(&descriptor);
        says(Device::from(Gpu::from_wgpu(&device, &queue)).sort(&mut [2_u32, 1]), cause);
    }
}
