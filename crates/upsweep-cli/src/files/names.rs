//! What an output's name promises. A file is written in the format that its name says, or the name is refused.

use std::path::Path;

use anyhow::{Result, ensure};

/// Extensions that stand for one format each. Others, such as `.bin` and `.tmp`, promise nothing.
pub const ARCHIVES: &str = "npz gz bz2 xz zst lz4 br zip 7z tar tgz";
pub const MEDIA: &str = "y4m yuv mp4 mkv mov avi webm ivf h264 hevc png jpg jpeg gif webp bmp tif tiff pbm pgm \
    ppm pnm pam exr hdr tga qoi ico avif jxl jp2 heic";
const DATA: &str = "npy upz ups csv tsv json xml html svg eps pdf xls xlsx ods mat h5 hdf5 nc parquet arrow \
    pkl pt safetensors fits nii zarr";
pub const ANY: &[&str] = &[ARCHIVES, MEDIA, DATA];

/// In lower case. It is empty if the name has none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Refuses a name with one of the `other` extensions, unless that is the output's `own`.
pub fn check(path: &Path, own: &str, other: &[&str], choices: &str) -> Result<()> {
    let named = extension(path);
    ensure!(
        named == own || !other.iter().flat_map(|list| list.split(' ')).any(|known| known == named),
        "{}: this cannot be written as .{named}: the name must end in {choices}",
        path.display()
    );
    Ok(())
}
