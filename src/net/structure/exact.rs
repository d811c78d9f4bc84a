//! Turns what a solver proposes into integers.

use super::invariants::gcd;

const MAX_DENOMINATOR: i64 = 1 << 20;
const MAX_SCALE: i64 = 1 << 40;

/// Integers in the same proportions as the values, which are taken to be simple fractions with noise.
pub fn proportions(values: &[f64]) -> Option<Vec<i128>> {
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let is_noise = |value: f64| value.abs() <= 1e-9 * largest;
    let unit = values.iter().filter(|&&value| !is_noise(value)).fold(largest, |unit, value| value.abs().min(unit));
    let ratios = || values.iter().map(|&value| if is_noise(value) { 0.0 } else { value / unit });
    let scale = ratios().try_fold(1i64, |scale, ratio| {
        let denominator = denominator(ratio)?;
        Some(scale / gcd(scale, denominator) * denominator).filter(|&scale| scale <= MAX_SCALE)
    })?;
    Some(ratios().map(|ratio| (ratio * scale as f64).round() as i128).collect())
}

/// By continued fractions.
fn denominator(value: f64) -> Option<i64> {
    let (mut before, mut denominator, mut rest) = (0, 1i64, value.abs().fract());
    loop {
        let multiple = value * denominator as f64;
        if (multiple - multiple.round()).abs() < 1e-6 {
            return Some(denominator);
        }
        let whole = Some(rest.recip()).filter(|&inverse| inverse < MAX_DENOMINATOR as f64)?;
        (before, denominator, rest) = (denominator, whole as i64 * denominator + before, whole.fract());
        if denominator > MAX_DENOMINATOR {
            return None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noisy_fractions_become_integers() {
        assert_eq!(proportions(&[0.5, -1.0 / 3.0 + 1e-12, 1e-14, 2.0]), Some(vec![3, -2, 0, 12]));
        assert_eq!(proportions(&[0.0, 0.0]), Some(vec![0, 0]));
        assert_eq!(proportions(&[1.0, f64::NAN]), None);
    }
}
