//! The quick way through rows that hold short numbers and nothing else.
//!
//! Vector instructions first find the ends of all cells, and then parse the short ones side by side.

use pulp::{Simd, WithSimd};

use super::{Column, Dialect, cells};
use crate::simd;

const BLOCK: usize = 64;
const STRETCH: usize = 16 * BLOCK;
/// With its separator. Where most cells are longer, reading them in turn is quicker.
const LONGEST_USUAL_CELL: usize = 9;

/// Parses rows until one is not plain. Returns their number, and the bytes that they took.
pub fn rows(text: &[u8], dialect: Dialect<'_>, end: u8, table: &mut [f64]) -> (usize, usize) {
    let all_numbers = dialect.columns.iter().all(|&column| column == Column::Number);
    if !all_numbers || dialect.separator == dialect.decimal {
        return (0, 0);
    }
    simd::arch().dispatch(Rows { text, dialect, end, table })
}

struct Rows<'a> {
    text: &'a [u8],
    dialect: Dialect<'a>,
    end: u8,
    table: &'a mut [f64],
}

impl WithSimd for Rows<'_> {
    type Output = (usize, usize);

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> (usize, usize) {
        let Self { text, dialect: Dialect { separator, decimal, columns }, end, table } = self;
        let width = columns.len();
        let mut ends = [0; STRETCH + 4];
        let (mut words, mut lengths) = ([0; STRETCH], [0; STRETCH]);
        let (mut start, mut cell, mut column, mut done) = (0, 0, 0, (0, 0));
        for (index, stretch) in text.chunks(STRETCH).enumerate() {
            let count = find_ends(stretch, separator, end, &mut ends);
            if count < STRETCH / LONGEST_USUAL_CELL {
                return done;
            }
            let Some(values) = table.get_mut(cell..cell + count) else { return done };
            let stops = ends[..count].iter().map(|&offset| index * STRETCH + usize::from(offset));

            let mut first = start;
            for ((stop, word), length) in stops.clone().zip(&mut words).zip(&mut lengths) {
                let last =
                    stop - usize::from(text[stop.saturating_sub(1)] == b'\r' && stop > first);
                *word = text[..last].last_chunk().map_or(u64::MAX, |&w| u64::from_le_bytes(w));
                (*length, first) = ((last - first) as u64, stop + 1);
            }
            for ((value, &word), &length) in values.iter_mut().zip(&words).zip(&lengths) {
                *value = cells::short_number(word, length, decimal);
            }
            for ((stop, value), &length) in stops.zip(values).zip(&lengths) {
                if value.is_nan() {
                    match cells::number(&text[start..], decimal) {
                        Some((long, rest))
                            if text.len() - rest.len() == start + length as usize =>
                        {
                            *value = long;
                        }
                        _ => return done,
                    }
                }
                (start, column) = (stop + 1, column + 1);
                if (column == width) != (text[stop] == end) {
                    return done;
                }
                if column == width {
                    (column, done) = (0, (done.0 + 1, start));
                }
            }
            cell += count;
        }
        done
    }
}

/// Writes the offset of each separator and line end in the whole blocks of `text`, and counts them.
#[inline(always)]
fn find_ends(text: &[u8], separator: u8, end: u8, ends: &mut [u16]) -> usize {
    // Multiplying by this gathers the lowest bit of eight bytes in the top one.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut count = 0;
    for (index, block) in text.as_chunks::<BLOCK>().0.iter().enumerate() {
        let mut flags = [0; BLOCK];
        for (flag, &byte) in flags.iter_mut().zip(block) {
            *flag = u8::from((byte == separator) | (byte == end));
        }
        let mut mask = 0;
        for (at, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
            mask |= (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) << (8 * at);
        }
        // Writing a few too many is cheaper than a branch on how many there are.
        let found = mask.count_ones() as usize;
        for four in ends[count..].chunks_exact_mut(4).take(found.div_ceil(4)) {
            for slot in four {
                *slot = (index * BLOCK) as u16 + mask.trailing_zeros() as u16;
                mask &= mask.wrapping_sub(1);
            }
        }
        count += found;
    }
    count
}
