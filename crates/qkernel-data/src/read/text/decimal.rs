//! The usual spellings of a number, parsed eight digits at a time with few branches.
//!
//! Most of the time of reading a table goes here. A general parser branches on the sign and on the
//! length of each number, which the processor cannot predict. Whatever this one declines, the
//! general one reads, and the two agree to the last bit.

/// The bytes that a number may span, with room to read whole words.
const WINDOW: usize = 40;

const EACH_BYTE: u64 = u64::MAX / 255;

const POWERS_OF_TEN: [u64; 9] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// 10⁻ᵏ as a significand with its top bit set, rounded down, and a power of two.
const RECIPROCALS: [(u64, i32); 28] = {
    let mut table = [(0, 0); 28];
    let mut k = 0;
    while k < table.len() {
        let five = 5u128.pow(k as u32);
        let shift = 63 + five.next_power_of_two().ilog2();
        table[k] = (((1 << shift) / five) as u64, -(shift as i32) - k as i32);
        k += 1;
    }
    table
};

/// The number with which `bytes` start, correctly rounded, and its length.
#[inline(always)]
pub(super) fn leading_number(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    let bytes: &[u8; WINDOW] = bytes.first_chunk()?;
    let negative = bytes[0] == b'-';
    // The sign and the mark become leading zeros. Words are then loaded at fixed places, so that
    // finding where the next number starts waits for very little.
    let mut first = word(bytes, 0) & !(0xFF * u64::from(negative));
    let mut stops = non_digits(first);
    let whole = stops.trailing_zeros() as usize / 8;
    let has_mark = whole < 8 && bytes[whole] == mark;
    if has_mark {
        let before = (1 << (8 * whole)) - 1;
        first = (first & before) << 8 | (first & !before << 8);
        stops &= stops - 1;
    }
    let (mut significand, mut end) = digits(first, stops);
    if end == 8 {
        let [second, third] = [8, 16].map(|start| word(bytes, start));
        let (value, count) = digits(second, non_digits(second));
        let (last_value, last_count) = digits(third, non_digits(third) | u64::from(count < 8));
        significand = significand * POWERS_OF_TEN[count] + value;
        significand =
            significand.checked_mul(POWERS_OF_TEN[last_count])?.checked_add(last_value)?;
        end += count + last_count;
    }
    let mut places = if has_mark { end - whole - 1 } else { 0 };
    if whole == usize::from(negative) || (has_mark && places == 0) {
        return None;
    }
    if bytes[end] | 0x20 == b'e' {
        let sign = bytes[end + 1];
        end += 1 + usize::from(sign == b'-' || sign == b'+');
        let exponent = word(bytes, end);
        let (power, count @ 1..) = digits(exponent, non_digits(exponent)) else { return None };
        end += count;
        places = if sign == b'-' {
            places + power as usize
        } else {
            places.checked_sub(power as usize)?
        };
    }
    let magnitude = match places {
        0 => significand as f64,
        // Both are exact, so their quotient is correctly rounded.
        1..8 if end < 8 => f64::from(significand as u32) / f64::from(POWERS_OF_TEN[places] as u32),
        _ => scale_down(significand, places)?,
    };
    Some((f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63), end))
}

/// Eight bytes, the first one lowest, in which each digit has become its value.
#[inline(always)]
fn word(bytes: &[u8; WINDOW], start: usize) -> u64 {
    bytes[start..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word)) ^ (EACH_BYTE * 0x30)
}

/// The top bit of each byte above 9. A byte that is not ASCII may spoil those after it.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word.wrapping_add(EACH_BYTE * 118) | word) & (EACH_BYTE * 128)
}

/// The value and the number of the digits before the first byte that has a bit in `stops`.
#[inline(always)]
fn digits(word: u64, stops: u64) -> (u64, usize) {
    let count = stops.trailing_zeros() / 8;
    let ones = word.unbounded_shl(64 - 8 * count);
    let hundreds = (ones.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00FF_00FF_00FF_00FF;
    let myriads = (hundreds.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_FFFF_0000_FFFF;
    (myriads.wrapping_mul(1 + (10_000 << 32)) >> 32, count as usize)
}

/// `significand`·10^−`places`, unless it is too close to the middle of two floats to tell.
#[inline(always)]
fn scale_down(significand: u64, places: usize) -> Option<f64> {
    let (reciprocal, power) = *RECIPROCALS.get(places)?;
    if significand == 0 {
        return Some(0.0);
    }
    let shift = significand.leading_zeros();
    // Truncating the reciprocal and the product loses less than 2 units of `least`.
    let least = ((u128::from(significand << shift) * u128::from(reciprocal)) >> 66) as i64;
    let scale = f64::from_bits(((1023 + 66 + power - shift as i32) as u64) << 52);
    (least as f64 == (least + 2) as f64).then_some(least as f64 * scale)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Whether all of `text` was read, in which case it must be as the standard library reads it.
    fn agrees(text: &str) -> bool {
        let read = leading_number(format!("{text:WINDOW$}").as_bytes(), b'.');
        let Some((value, _)) = read.filter(|&(_, length)| length == text.len()) else {
            return false;
        };
        assert_eq!(Ok(value.to_bits()), text.parse().map(f64::to_bits), "{text}");
        true
    }

    #[test]
    fn usual_numbers_are_read_to_the_last_bit() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut read = 0;
        for _ in 0..100_000 {
            let x = random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-3..7));
            let places = random.random_range(0..10);
            let texts = [format!("{x}"), format!("{x:.18e}"), format!("{x:.places$}")];
            read += texts.iter().filter(|text| agrees(text)).count();
        }
        assert!(read > 295_000, "{read}");
    }

    #[test]
    fn ties_and_odd_spellings_are_right_or_declined() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..100_000 {
            // Halfway between two floats, and one digit to either side.
            let tie = (random.random_range(1 << 52..1u64 << 53) * 2 + 1) * 125;
            for digits in [tie - 1, tie, tie + 1].map(|digits| digits.to_string()) {
                agrees(&format!("{}.{}e{}", &digits[..1], &digits[1..], digits.len() - 4));
            }
            let length = random.random_range(1..40);
            let letter = |_| b"00001234567899999.-e+/:"[random.random_range(0..23)] as char;
            agrees(&(0..length).map(letter).collect::<String>());
        }
        assert!(["-0", "-0.0", "0e-5", "9999999.999999999999"].into_iter().all(agrees));
    }
}
