//! Numbers as text: a row a line, between commas, semicolons, tabs or spaces.

use std::io::{BufRead, BufWriter, Write};

use anyhow::{Context, Result, bail, ensure};

use crate::array::{Array, Data, typed};

/// The numbers as rows × columns, or flat if there is one of either. It is `None` if the file has no row of numbers.
///
/// They are `int64` if all are whole, `uint64` if they need it, and otherwise `float64`. Titles and
/// headings above the first row, empty rows and lines that start with `#` are passed over.
pub fn read(mut file: impl BufRead) -> Result<Option<Array>> {
    let is_binary = |letter: char| letter.is_control() && !letter.is_whitespace();
    if encoding_rs::UTF_8.decode(file.fill_buf()?).0.contains(is_binary) {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    let mut rows = lines.filter(|(line, _)| !is_blank(line)).peekable();
    let mut heading = None;
    while let Some((line, _)) = rows.next_if(|(line, _)| is_heading(line)) {
        heading = Some(line);
    }
    let Some(&(first, _)) = rows.peek() else { return Ok(None) };
    // A heading that has no comma stands over one column, so the commas below it are decimal ones.
    let is_one_column = heading.is_some_and(|line| !line.contains([',', ' ']));
    let separator = [';', '\t', ','].into_iter().find(|&it| first.contains(it));
    let separator = separator.filter(|&it| !(it == ',' && is_one_column));

    let (mut numbers, mut columns, mut count) = (Numbers::Whole(Vec::new()), None, 0);
    for (line, number) in rows {
        let mut found = 0;
        for cell in cells(line, separator) {
            found += 1;
            numbers.push(cell).with_context(|| format!("line {number}, column {found}"))?;
        }
        let columns = *columns.get_or_insert(found);
        ensure!(
            found == columns,
            "line {number} has {found} numbers, and those before it {columns}"
        );
        count += 1;
    }
    let data = numbers.into_data()?;
    let shape = if count == 1 || count == data.len() {
        vec![data.len()]
    } else {
        vec![count, data.len() / count]
    };
    Ok(Some(Array { data, shape }))
}

/// A spreadsheet saves an empty row as its separators alone.
fn is_blank(line: &str) -> bool {
    let rest = line.trim_start_matches(|it: char| it.is_whitespace() || ",;\"".contains(it));
    rest.is_empty() || rest.starts_with('#') && !is_missing(rest)
}

/// Whether `text` starts with what a spreadsheet or R writes for a number that it lacks, such as `#DIV/0!`.
fn is_missing(text: &str) -> bool {
    let word = text.split([',', ';', '\t', ' ', '"']).next().unwrap_or_default();
    word.starts_with('#') && word.ends_with(['!', '?'])
        || ["#N/A", "N/A", "n/a", "NA", "NULL", "null"].contains(&word)
}

/// Whether no cell is a number, or starts like one, so that a mistyped number is not passed over.
fn is_heading(line: &str) -> bool {
    line.split([',', ';', '\t']).map(unquoted).all(|cell| {
        let first_word = cell.split_whitespace().next().unwrap_or_default();
        let digits = cell.trim_start_matches(['-', '+', '.', '−', '(', '$', '€', '£']);
        !digits.starts_with(|it: char| it.is_numeric())
            && first_word.parse::<f64>().is_err()
            && !is_missing(cell)
    })
}

fn unquoted(cell: &str) -> &str {
    cell.trim().trim_matches('"').trim()
}

/// Without a separator, any run of spaces is one. Empty cells at the end of a line do not count.
fn cells(line: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    let is_separator = move |it: char| separator.map_or(it == ' ' || it == '\t', |own| it == own);
    let mut is_quoted = false;
    let line = line.trim_end_matches(|it: char| it.is_whitespace() || is_separator(it));
    let all = line.split(move |letter| {
        is_quoted ^= letter == '"';
        !is_quoted && is_separator(letter)
    });
    all.map(unquoted).filter(move |cell| separator.is_some() || !cell.is_empty())
}

enum Numbers {
    Whole(Vec<i128>),
    Real(Vec<f64>),
}

impl Numbers {
    fn push(&mut self, cell: &str) -> Result<()> {
        if let Some(size) = cell.strip_prefix('−') {
            return self.push(&format!("-{size}"));
        }
        if let Self::Whole(all) = self {
            if let Ok(whole) = cell.parse() {
                all.try_reserve(1)?;
                all.push(whole);
                return Ok(());
            }
            *self = Self::Real(std::mem::take(all).into_iter().map(|it| it as f64).collect());
        }
        if let Self::Real(all) = self {
            all.try_reserve(1)?;
            all.push(real(cell)?);
        }
        Ok(())
    }

    fn into_data(self) -> Result<Data> {
        fn narrowed<T: TryFrom<i128>>(all: &[i128]) -> Result<Option<Vec<T>>> {
            let mut narrow = Vec::new();
            narrow.try_reserve_exact(all.len())?;
            narrow.extend(all.iter().map_while(|&whole| T::try_from(whole).ok()));
            Ok((narrow.len() == all.len()).then_some(narrow))
        }
        match self {
            Self::Real(all) => Ok(all.into()),
            Self::Whole(all) => match narrowed::<i64>(&all)? {
                Some(signed) => Ok(signed.into()),
                None => {
                    Ok(narrowed::<u64>(&all)?.context("its integers do not fit 64 bits")?.into())
                }
            },
        }
    }
}

/// A comma within a cell is a decimal one, unless it could as well stand between thousands.
fn real(cell: &str) -> Result<f64> {
    ensure!(!cell.is_empty(), "the cell is empty: write nan for a number that is missing");
    let Some((whole, fraction)) = cell.split_once(',') else {
        return cell.parse().ok().with_context(|| format!("{cell:.40} is not a number"));
    };
    let digits = whole.trim_start_matches(['-', '+']);
    let could_be_thousands = fraction.len() == 3 && digits.len() <= 3 && !digits.starts_with('0');
    match format!("{whole}.{fraction}").parse() {
        Ok(number) if !could_be_thousands => Ok(number),
        _ => bail!("{cell:.40} is ambiguous: write a decimal point, and nothing between thousands"),
    }
}

/// A flat array is a column, and any other has its last axis across. Floats read back exactly.
pub fn write(array: &Array, separator: char, file: &mut impl Write) -> Result<()> {
    let columns = if let [_, .., columns] = array.shape[..] { columns.max(1) } else { 1 };
    let mut file = BufWriter::new(file);
    typed!(&array.data, numbers => for (number, place) in numbers.iter().zip(1_usize..) {
        write!(file, "{number:?}{}", if place.is_multiple_of(columns) { '\n' } else { separator })?;
    });
    Ok(file.flush()?)
}
