//! The value of one cell.

/// Every power of ten that a float holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];
const EXACT_DIGITS: usize = 15;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The number that `text` starts with, correctly rounded, and the text after it.
#[inline(always)]
pub fn number(text: &[u8], decimal: u8) -> Option<(f64, &[u8])> {
    let (negative, unsigned) = sign(text);
    let (mut mantissa, whole, mut rest) = digits(unsigned, 0);
    let mut fraction = 0;
    if rest.first() == Some(&decimal) {
        (mantissa, fraction, rest) = many_digits(&rest[1..], mantissa);
    }
    if whole + fraction == 0 {
        let (word, rest) = unsigned.split_at_checked(3)?;
        return word.eq_ignore_ascii_case(b"nan").then_some((f64::NAN, rest));
    }
    let mut exponent = -(fraction as i64);
    if let [b'e' | b'E', after @ ..] = rest {
        let (down, after) = sign(after);
        let (power, count, after) = digits(after, 0);
        (1..=4).contains(&count).then_some(())?;
        exponent += if down { -(power as i64) } else { power as i64 };
        rest = after;
    }
    // One operation on two exact floats rounds correctly.
    let magnitude = match POWERS.get(exponent.unsigned_abs() as usize) {
        Some(power) if whole + fraction <= EXACT_DIGITS => {
            if exponent < 0 {
                mantissa as f64 / power
            } else {
                mantissa as f64 * power
            }
        }
        _ => long_number(&unsigned[..unsigned.len() - rest.len()], decimal)?,
    };
    Some((f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63), rest))
}

/// The seconds since midnight in a cell such as `31.01.2024 23:59:58,25` or `59:58.25`.
///
/// The date is passed over, so its spelling cannot mislead. `23:59` has no seconds, and gives NaN.
pub fn time_of_day(cell: &[u8]) -> Option<f64> {
    let colon = cell.iter().position(|&byte| byte == b':')?;
    let leading = cell[..colon].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (first, _, rest) = digits(&cell[colon - leading..], 0);
    let (second, _, mut rest) = digits(&rest[1..], 0);
    let mut seconds = 60.0 * first as f64 + second as f64;
    let has_hours = rest.first() == Some(&b':');
    if has_hours {
        let third;
        (third, _, rest) = digits(&rest[1..], 0);
        seconds = 60.0 * seconds + third as f64;
    }
    match rest {
        [b'.' | b',' | b':', rest @ ..] => {
            let (fraction, count, _) = digits(&rest[..rest.len().min(EXACT_DIGITS)], 0);
            Some(seconds + fraction as f64 / POWERS[count])
        }
        _ => Some(if has_hours { seconds } else { f64::NAN }),
    }
}

/// A whole number for the words in a cell, by the FNV-1a hash; `None` if there are none.
pub fn code(words: &[u8]) -> Option<f64> {
    let words = words.trim_ascii();
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = words.iter().fold(0xcbf2_9ce4_8422_2325, mix);
    (!words.is_empty()).then_some((hash & ((1 << f64::MANTISSA_DIGITS) - 1)) as f64)
}

/// The number in the last `length` bytes of `word`, if it is a plain decimal such as `-0.049`.
///
/// Anything else gives NaN. It has no branch or look-up, so a loop over it fills the vector lanes.
#[inline(always)]
pub fn short_number(word: u64, length: u64, decimal: u8) -> f64 {
    const TWO_TO_52: f64 = 4_503_599_627_370_496.0;
    let unused = 8u64.wrapping_sub(length).wrapping_mul(8) & 63;
    let negative = u64::from((word >> unused) & 0xff == u64::from(b'-'));
    let kept = (u64::MAX << unused) << (8 * negative);
    let lanes = (word ^ (u64::from(b'0') * EACH_BYTE)) & kept;
    let mark = over_nine(lanes) >> 7;
    let marked = (mark << 8).wrapping_sub(mark);
    let is_plain = (length.wrapping_sub(1) < 8)
        & (mark & mark.wrapping_sub(1) == 0)
        & ((word ^ (u64::from(decimal) * EACH_BYTE)) & marked == 0)
        & (kept != marked);
    // The digits before the mark move up over it. With no mark, none moves.
    let before = mark.wrapping_sub(u64::from(mark != 0));
    let digits = (lanes & before) << 8 | lanes & !(before | marked);
    // Each bit of the mark's distance from the end stands for a factor.
    let factor = |bytes: u64, power: f64| if mark & bytes == 0 { 1.0 } else { power };
    let scale = factor(0x0001_0001_0001_0001, 1e1)
        * factor(0x0000_0101_0000_0101, 1e2)
        * factor(0x0000_0000_0101_0101, 1e4);
    let whole = f64::from_bits(TWO_TO_52.to_bits() | eight_digits(digits)) - TWO_TO_52;
    if is_plain { f64::from_bits((whole / scale).to_bits() | negative << 63) } else { f64::NAN }
}

/// The top bit of each byte that is not a digit's value.
#[inline(always)]
fn over_nine(lanes: u64) -> u64 {
    (lanes.wrapping_add(0x76 * EACH_BYTE) | lanes) & (0x80 * EACH_BYTE)
}

/// The number whose digits are these bytes, the lowest byte first.
#[inline(always)]
fn eight_digits(lanes: u64) -> u64 {
    let pairs = lanes.wrapping_mul(10).wrapping_add(lanes >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

fn long_number(text: &[u8], decimal: u8) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    if decimal == b'.' { text.parse().ok() } else { text.replace(',', ".").parse().ok() }
}

/// Without branches, since a vibration's sign cannot be predicted.
#[inline(always)]
fn sign(text: &[u8]) -> (bool, &[u8]) {
    let first = text.first().copied().unwrap_or(0);
    (first == b'-', &text[usize::from((first == b'-') | (first == b'+'))..])
}

/// Appends the leading digits of `text` to `value`. Also returns their count, and what follows.
#[inline(always)]
fn digits(text: &[u8], mut value: u64) -> (u64, usize, &[u8]) {
    let mut count = 0;
    while count < text.len() && text[count].is_ascii_digit() {
        value = value.wrapping_mul(10).wrapping_add((text[count] - b'0').into());
        count += 1;
    }
    (value, count, &text[count..])
}

/// Like [`digits`], but takes the first eight at once, in one register and without branches.
#[inline(always)]
fn many_digits(text: &[u8], value: u64) -> (u64, usize, &[u8]) {
    const TENS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let Some(&eight) = text.first_chunk() else { return digits(text, value) };
    let lanes = u64::from_le_bytes(eight) ^ (u64::from(b'0') * EACH_BYTE);
    let count = over_nine(lanes).trailing_zeros() / 8;
    // The shift drops what follows the digits, and brings in leading zeros.
    let all = eight_digits(lanes.checked_shl(64 - 8 * count).unwrap_or(0));
    let count = count as usize;
    let value = value.wrapping_mul(TENS[count]).wrapping_add(all);
    let (value, more, rest) = digits(&text[count..], value);
    (value, count + more, rest)
}
