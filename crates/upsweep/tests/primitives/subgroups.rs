//! The subgroups that kernels run with, and what happens when a driver gets them wrong.

use upsweep::wgpu::{self, Features};
use upsweep::{BlockShader, Device, Gpu, GpuError, Method};
use upsweep_gpu::plan::emulation::{Emulation, Fault};
use upsweep_gpu::plan::tuning::PORTABLE;
use upsweep_gpu::plan::{Player, Subgroups, Tuning};

use crate::compress::geometric;
use crate::harness::on_gpu::gpus;
use crate::harness::subgroup_size_under_test;

/// Without this, the subgroup paths could all be taking their fallback unseen. Direct3D 12 cannot say how many
/// subgroups a workgroup has, so the lanes are counted by a ballot.
#[test]
fn subgroups_are_full_and_of_the_size_under_test() {
    let (_, gpu) = gpus().next().unwrap();
    if !gpu.device().features().contains(Features::SUBGROUP) {
        return assert_eq!(
            (gpu.subgroups(), subgroup_size_under_test()),
            (Subgroups::Unused, None)
        );
    }
    assert_ne!(gpu.subgroups(), Subgroups::Unused, "the self-test failed");
    let source = "
        import upsweep_gpu::block::thread::{lanes, thread};
        @if(!EMULATED) import upsweep_gpu::block::scan::shuffle_up;
        @if(EMULATED) import upsweep_gpu::testing::subgroups::{shuffle_up, subgroupBallot};
        alias Value = u32;
        @group(0) @binding(0) var<storage, read_write> found: array<vec4<u32>>;
        fn main(group: u32) {
            let voters = countOneBits(subgroupBallot(true));
            found[thread] = vec4(lanes, dot(voters, vec4(1u)), shuffle_up(thread, 1u), 1u);
        }";
    let found = gpu.upload(&[0_u32; 1024]).unwrap();
    crate::block::run(gpu, &BlockShader::builder(source).build(gpu).unwrap(), &[&found], 1);
    for (thread, [lanes, voters, below, written]) in
        (0..).zip(gpu.download::<[u32; 4]>(&found).unwrap())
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
        assert_eq!(verified.subgroups(), Subgroups::Unused, "{fault:?}");
        assert!(compresses_as_the_cpu_does(verified), "{fault:?}");
    }
}

#[test]
fn ballots_of_one_word_as_on_metal_do_no_harm() {
    let verified = emulating(64, Fault::ShortBallots).verified().unwrap();
    assert_ne!(verified.subgroups(), Subgroups::Unused);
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
