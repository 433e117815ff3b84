// Registration is phase correlation in several rounds, each of which refines the shift that the earlier ones found.
// Kuglin and Hines, "The Phase Correlation Image Alignment Method" (1975).

import upsweep_gpu::util::dispatch::params;
import kernel::shift;

// The shift so far, from the kernel's binding `shift`. The kernel's `Params` has `is_first`.
fn shift_so_far() -> vec2<f32> {
    return select(vec2(shift[params.shift_offset], shift[params.shift_offset + 1u]), vec2(0.0), params.is_first != 0u);
}
