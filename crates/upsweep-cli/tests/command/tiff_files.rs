//! TIFF files, written field by field from the specification.

/// A page's tags, as numbers, and its strips or tiles.
#[derive(Clone, Default)]
pub struct Page {
    pub tags: Vec<(u16, Vec<u32>)>,
    pub description: String,
    pub chunks: Vec<Vec<u8>>,
}

pub const BITS: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC: u16 = 262;
pub const ORIENTATION: u16 = 274;
pub const PLANAR: u16 = 284;
pub const PALETTE: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const EXTRA: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;

impl Page {
    /// Grey, or RGB from three bands on, in one strip.
    pub fn new([height, width, bands]: [u32; 3], bits: u32, samples: impl AsRef<[u8]>) -> Self {
        Self { chunks: vec![samples.as_ref().to_vec()], ..Self::default() }
            .with(256, &[width])
            .with(257, &[height])
            .with(277, &[bands])
            .with(BITS, &vec![bits; bands as usize])
            .with(PHOTOMETRIC, &[if bands < 3 { 1 } else { 2 }])
    }

    pub fn with(mut self, tag: u16, values: &[u32]) -> Self {
        self.tags.retain(|known| known.0 != tag);
        self.tags.push((tag, values.to_vec()));
        self
    }
}

pub fn tiff(pages: &[Page]) -> Vec<u8> {
    file_of(pages, false, false)
}

pub fn file_of(pages: &[Page], is_big: bool, is_big_endian: bool) -> Vec<u8> {
    let number = |value: usize, len: usize| {
        let mut bytes = (value as u64).to_le_bytes()[..len].to_vec();
        if is_big_endian {
            bytes.reverse();
        }
        bytes
    };
    let wide = if is_big { 8 } else { 4 };
    let mut file = if is_big_endian { b"MM".to_vec() } else { b"II".to_vec() };
    file.extend(if is_big {
        [number(43, 2), number(8, 2), number(0, 2)].concat()
    } else {
        number(42, 2)
    });
    let mut link = file.len();
    file.extend(number(0, wide));
    for page in pages {
        let (mut starts, lens) =
            (Vec::new(), page.chunks.iter().map(|it| it.len() as u32).collect::<Vec<_>>());
        for chunk in &page.chunks {
            starts.push(if chunk.is_empty() { 0 } else { file.len() as u32 });
            file.extend(chunk);
        }
        let is_tiled = page.tags.iter().any(|tag| tag.0 == TILE_WIDTH);
        let [offsets, counts] = if is_tiled { [324, 325] } else { [273, 279] };
        let tags = page.clone().with(offsets, &starts).with(counts, &lens).tags;
        let (long, ascii) = (4, 2);
        let mut fields: Vec<(_, _, _, Vec<u8>)> = (tags.into_iter())
            .map(|(tag, all)| {
                (tag, long, all.len(), all.iter().flat_map(|&it| number(it as usize, 4)).collect())
            })
            .collect();
        if !page.description.is_empty() {
            fields.push((
                270,
                ascii,
                page.description.len() + 1,
                [page.description.as_bytes(), &[0]].concat(),
            ));
        }
        fields.sort();
        let mut directory = number(fields.len(), if is_big { 8 } else { 2 });
        for (tag, kind, count, mut value) in fields {
            if value.len() > wide {
                let start = number(file.len(), wide);
                file.extend(std::mem::replace(&mut value, start));
            }
            value.resize(wide, 0);
            directory.extend(
                [number(tag.into(), 2), number(kind, 2), number(count, wide), value].concat(),
            );
        }
        let start = number(file.len(), wide);
        file[link..][..wide].copy_from_slice(&start);
        file.extend(directory);
        link = file.len();
        file.extend(number(0, wide));
    }
    file
}
