//! Derives the module `shaders` from the folder of that name.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    upsweep_wesl::generate()
}
