//! The quick way through rows that hold numbers and nothing else.
//!
//! Vector instructions find the ends of all cells first. No cell then waits for the one before it.

use pulp::{Simd, WithSimd};

use super::{Column, Dialect, cells};
use crate::simd;

const BLOCK: usize = 64;
const BLOCKS_AT_ONCE: usize = 32;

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
        let mut ends = [0; BLOCK * BLOCKS_AT_ONCE + 8];
        let (mut start, mut cell, mut column, mut done) = (0, 0, 0, (0, 0));
        for (index, stretch) in text.chunks(BLOCK * BLOCKS_AT_ONCE).enumerate() {
            let count = find_ends(stretch, separator, end, &mut ends);
            for &offset in &ends[..count] {
                let stop = index * BLOCK * BLOCKS_AT_ONCE + usize::from(offset);
                let is_last = column + 1 == columns.len();
                let has_return = is_last && stop > start && text[stop - 1] == b'\r';
                let value = number(text, start, stop - usize::from(has_return), decimal);
                match (value, table.get_mut(cell)) {
                    (Some(value), Some(slot)) if is_last == (text[stop] == end) => *slot = value,
                    _ => return done,
                }
                (start, cell, column) = (stop + 1, cell + 1, column + 1);
                if is_last {
                    (column, done) = (0, (done.0 + 1, start));
                }
            }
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

#[inline(always)]
fn number(text: &[u8], start: usize, stop: usize, decimal: u8) -> Option<f64> {
    let length = stop - start;
    if let (1..=8, Some(&word)) = (length, text[..stop].last_chunk())
        && let Some(value) = cells::short_number(word, length, decimal)
    {
        return Some(value);
    }
    let (value, rest) = cells::number(&text[start..], decimal)?;
    (text.len() - rest.len() == stop).then_some(value)
}
