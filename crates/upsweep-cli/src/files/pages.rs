//! The pages of an input: those of a TIFF, the frames of an animation, or the one array of any other file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::ImageFormat;

use super::limit::Limit;
use super::{Seekable, input_name, npy, open_seekable, picture, pnm, read_raw, text, tiff};
use crate::array::{Array, Dtype};
use crate::messages;

/// An array, and what its file says that its samples mean.
pub struct Page {
    /// A picture is height × width × channels, turned as a viewer shows it.
    pub array: Array,
    /// The sample that is white, if this is a picture of unsigned integers of up to 16 bits.
    pub white: Option<u16>,
    pub alpha: Alpha,
}

/// What the last of two or four channels is.
#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    /// An array does not say.
    Unknown,
    /// It is data, such as an infrared band, or there is no such channel.
    None,
    Straight,
    Premultiplied,
}

impl From<Array> for Page {
    fn from(array: Array) -> Self {
        Self { array, white: None, alpha: Alpha::Unknown }
    }
}

/// A reader for one kind of file.
pub trait Source {
    fn has_next(&mut self) -> Result<bool>;

    /// Call it only after [`Source::has_next`] has said that there is one.
    fn next(&mut self) -> Result<Page>;

    fn skip(&mut self) -> Result<()> {
        self.next().map(drop)
    }
}

impl Source for Option<Page> {
    fn has_next(&mut self) -> Result<bool> {
        Ok(self.is_some())
    }

    fn next(&mut self) -> Result<Page> {
        self.take().context("it has no more pages")
    }
}

/// What to make of a file that is neither a `.npy` file nor a picture.
#[derive(Clone, Copy)]
pub enum Otherwise {
    /// It must be numbers as text. The hint ends the message for a file that is not text.
    Text {
        hint: &'static str,
    },
    /// Pictures too are taken as raw elements.
    Raw(Dtype),
    Bytes,
}

/// Which pages to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// The first, with a warning if there are more.
    First,
    One(usize),
    /// That page of a file with several, and otherwise its only one.
    OneOfSeveral(usize),
    All,
}

#[derive(clap::Args, Clone, Copy)]
pub struct PagesFlag {
    /// Which page or frame to read of a file that has several, from 0; `all` puts them on a new first axis
    #[arg(long, value_name = "all|N", value_parser = wanted)]
    pages: Option<Wanted>,
}

fn wanted(text: &str) -> Result<Wanted> {
    match text {
        "all" => Ok(Wanted::All),
        _ => text.parse().map(Wanted::One).ok().context("neither `all` nor a number from 0"),
    }
}

impl PagesFlag {
    pub fn or(self, default: Wanted) -> Wanted {
        self.pages.unwrap_or(default)
    }

    pub fn is_all(self) -> bool {
        self.pages == Some(Wanted::All)
    }

    /// For a template or a mask, one page of which serves every page of the main input.
    pub fn single(self) -> Wanted {
        match self.pages {
            Some(Wanted::One(page)) => Wanted::OneOfSeveral(page),
            _ => Wanted::First,
        }
    }
}

/// The wanted pages of a file, one at a time.
pub struct Pages {
    path: PathBuf,
    source: Box<dyn Source>,
    wanted: Wanted,
    /// How many pages have been read or skipped.
    passed: usize,
    /// The kind of picture, if it is one.
    pub format: Option<ImageFormat>,
}

impl Pages {
    pub fn open(path: &Path, otherwise: Otherwise, limit: Limit, wanted: Wanted) -> Result<Self> {
        Self::new(path, open_seekable(path)?, otherwise, limit, wanted)
    }

    /// Goes by what `file` holds, whatever its name.
    pub fn new(
        path: &Path,
        mut file: Box<dyn Seekable>,
        otherwise: Otherwise,
        limit: Limit,
        wanted: Wanted,
    ) -> Result<Self> {
        let format = picture::format_of_file(file.fill_buf()?);
        let format = format.filter(|_| !matches!(otherwise, Otherwise::Raw(_)));
        let source = match format {
            Some(ImageFormat::Tiff) => tiff::open(file, limit).context(picture::UNREADABLE)?,
            Some(ImageFormat::Pnm) => pnm::open(file, limit),
            Some(format) => picture::open(file, format, limit).context(picture::UNREADABLE)?,
            None => Box::new(Some(Page::from(read_array(file, otherwise, limit)?))),
        };
        Ok(Self { path: path.to_owned(), source, wanted, passed: 0, format })
    }

    /// The number of the page that was last read, if the file has several.
    pub fn number(&mut self) -> Option<usize> {
        (self.passed > 1 || self.has_more()).then(|| self.passed - 1)
    }

    /// A second page that is damaged is still a second page, and does not spoil the first.
    fn has_more(&mut self) -> bool {
        self.source.has_next().unwrap_or(true)
    }

    /// Changes which pages are wanted, before any is read.
    pub fn wanting(self, wanted: Wanted) -> Self {
        Self { wanted, ..self }
    }

    /// The first page that is wanted, which every file must have.
    pub fn first(&mut self) -> Result<Page> {
        let number = match self.wanted {
            Wanted::One(number) | Wanted::OneOfSeveral(number) => number,
            Wanted::First | Wanted::All => 0,
        };
        ensure!(self.source.has_next()?, "it has no page");
        if number > 0 && matches!(self.wanted, Wanted::OneOfSeveral(_)) {
            let only = self.read()?;
            if !self.source.has_next()? {
                return Ok(only);
            }
        }
        while self.passed < number && self.source.has_next()? {
            self.source.skip()?;
            self.passed += 1;
        }
        let last = self.passed.saturating_sub(1);
        ensure!(self.source.has_next()?, "it has no page {number}: the last is {last}");
        let page = self.read()?;
        if self.wanted == Wanted::First && self.has_more() {
            messages::warn(
                &self.path,
                "only the first of its pages or frames is read: choose with --pages all or --pages N",
            );
        }
        Ok(page)
    }

    pub fn next(&mut self) -> Result<Option<Page>> {
        if self.passed == 0 {
            return self.first().map(Some);
        }
        let has_next = self.wanted == Wanted::All && self.source.has_next()?;
        has_next.then(|| self.read()).transpose()
    }

    /// Gives `each` the wanted pages one at a time, with their numbers if the file has several.
    pub fn for_each(
        mut self,
        mut each: impl FnMut(Option<usize>, Page) -> Result<()>,
    ) -> Result<()> {
        while let Some(page) = self.next()? {
            match self.number() {
                Some(number) => {
                    each(Some(number), page).with_context(|| format!("page {number}"))?
                }
                None => each(None, page)?,
            }
        }
        Ok(())
    }

    fn read(&mut self) -> Result<Page> {
        self.passed += 1;
        self.source.next().with_context(|| match self.passed - 1 {
            0 => picture::UNREADABLE.to_owned(),
            number => format!("cannot read page {number}"),
        })
    }

    /// The one page that is wanted, or all of them on a new first axis.
    fn stacked(mut self) -> Result<Array> {
        let mut stack = None;
        while let Some(page) = self.next()? {
            Array::collect(&mut stack, page.array, self.wanted == Wanted::All)?;
        }
        stack.context("it has no page")
    }
}

/// Reads the wanted pages of a file as one array. An error names the file.
pub fn read(path: &Path, otherwise: Otherwise, wanted: Wanted) -> Result<Array> {
    let _progress = crate::progress::spinner("reading");
    let pages = Pages::open(path, otherwise, Limit::None, wanted);
    pages.and_then(Pages::stacked).with_context(|| input_name(path))
}

fn read_array(mut file: Box<dyn Seekable>, otherwise: Otherwise, limit: Limit) -> Result<Array> {
    let start = file.fill_buf()?;
    match otherwise {
        _ if start.starts_with(npy::MAGIC) => {
            let array = npy::read(file, limit)?;
            if let (Otherwise::Raw(asked), found) = (otherwise, array.data.dtype()) {
                ensure!(
                    asked == found,
                    "this is a .npy file of {}, not raw {}: leave --dtype out",
                    found.name(),
                    asked.name()
                );
            }
            Ok(array)
        }
        Otherwise::Raw(dtype) => read_raw(file, dtype),
        Otherwise::Bytes => read_raw(file, Dtype::U8),
        _ if start.is_empty() => bail!("the file is empty"),
        _ if start.starts_with(b"PK") => {
            bail!("this is a zip or .npz archive: take one .npy file out of it")
        }
        _ if npy::MAGIC.starts_with(start) => bail!("the file is truncated within its .npy header"),
        Otherwise::Text { hint } => {
            let array = text::read(file)?.with_context(|| {
                format!("neither a .npy file nor a picture nor numbers as text{hint}")
            })?;
            limit.check(&array.shape).map(|()| array)
        }
    }
}
