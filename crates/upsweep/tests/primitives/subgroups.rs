//! The subgroups that kernels run with, and what happens when a driver gets them wrong.

use upsweep::wgpu::{self, Features};
use upsweep::{Device, Gpu, GpuError, Method};
use upsweep_gpu::emulation::{Emulation, Fault};
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::steps::Steps;
use upsweep_gpu::tuning::{PORTABLE, Shape, Subgroups, Tuning, subgroups};

use crate::compress::geometric;
use crate::harness::on_gpu::gpus;
use crate::harness::subgroup_size_under_test;

/// Without this, the subgroup paths could all be taking their fallback unseen. Direct3D 12 cannot say how many
/// subgroups a workgroup has, so the lanes are counted by a ballot.
#[test]
fn subgroups_are_full_and_of_the_size_under_test() {
    let (_, gpu) = gpus().next().unwrap();
    if !gpu.device().features().contains(Features::SUBGROUP) {
        return assert_eq!((subgroups(gpu), subgroup_size_under_test()), (Subgroups::Unused, None));
    }
    assert_ne!(subgroups(gpu), Subgroups::Unused, "the self-test failed");
    let wgsl = "
        alias Value = u32;
        fn identity() -> Value { return 0u; }
        fn combine(a: Value, b: Value) -> Value { return a + b; }
        fn main(group: u32) {
            let voters = countOneBits(subgroupBallot(true));
            found[thread] = vec4(lanes, dot(voters, vec4(1u)), shuffle_up(thread, 1u), 1u);
        }";
    let probe =
        Program::new(gpu, "probe", Shape::new(256, 1)).vectors("found").with_workgroup_scan();
    let (probe, found) =
        (probe.include(wgsl).compile().unwrap(), Scratch::new(gpu, "found", 1024).unwrap());
    let mut steps = Steps::default();
    steps.call(&probe, 1).bind("found", found.span());
    steps.submit(gpu).unwrap();
    for (thread, [lanes, voters, below, written]) in
        (0..).zip(gpu.download::<[u32; 4]>(found.buffer()).unwrap())
    {
        assert_eq!(written, 1, "no thread has the number {thread}");
        assert!(
            lanes > 1 && subgroup_size_under_test().is_none_or(|size| size == lanes),
            "{lanes} lanes"
        );
        // Metal's ballots have 32 bits.
        assert!([lanes, lanes.min(32)].contains(&voters), "{voters} of {lanes} lanes are active");
        assert!(thread % lanes == 0 || below + 1 == thread, "thread {thread} follows {below}");
    }
}

fn emulating(lanes: u32, fault: Fault) -> Gpu {
    let subgroups = Subgroups::Emulated(Emulation { lanes, fault: Some(fault) });
    Tuning { subgroups, ..PORTABLE }.apply(gpus().next().unwrap().1)
}

fn compresses_as_the_cpu_does(gpu: Gpu) -> bool {
    let content = geometric(20_000, 0.875);
    Device::from(gpu).compress(&content, Method::Ans)
        == Device::cpu().compress(&content, Method::Ans)
}

#[test]
fn subgroups_that_lie_are_given_up() {
    for fault in [Fault::WrongBallots, Fault::WrongShuffles] {
        let lying = emulating(32, fault);
        assert!(!compresses_as_the_cpu_does(lying.clone()), "{fault:?} does no harm");
        let verified = lying.verified().unwrap();
        assert_eq!(subgroups(&verified), Subgroups::Unused, "{fault:?}");
        assert!(compresses_as_the_cpu_does(verified), "{fault:?}");
    }
}

#[test]
fn ballots_of_one_word_as_on_metal_do_no_harm() {
    let verified = emulating(64, Fault::ShortBallots).verified().unwrap();
    assert_ne!(subgroups(&verified), Subgroups::Unused);
    assert!(compresses_as_the_cpu_does(verified));
}

#[test]
fn a_device_that_is_wrong_without_subgroups_too_has_failed() {
    let descriptor =
        wgpu::DeviceDescriptor { required_features: Features::SUBGROUP, ..Default::default() };
    let (device, queue) = wgpu::Device::noop(&descriptor);
    let outcome = Gpu::from_wgpu(&device, &queue).verified();
    assert!(
        matches!(&outcome, Err(GpuError::Failed(cause)) if cause.contains("self-test")),
        "{outcome:?}"
    );
}
