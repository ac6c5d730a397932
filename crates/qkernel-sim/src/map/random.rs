//! Haar-random states. They use only ChaCha's raw output, so a seed means the same in every release.

use std::f64::consts::TAU;

use num_complex::Complex64;
use qkernel_runtime::Control;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

use super::FeatureMap;
use crate::error::Result;

impl FeatureMap {
    /// Independent complex normal numbers, from the map's seed and the bits of `u`.
    fn gaussians(&self, u: &[f64]) -> impl FnMut() -> Complex64 + use<> {
        let mut key = Sha256::new_with_prefix(self.seed.unwrap_or(0).to_le_bytes());
        u.iter().for_each(|value| key.update(value.to_le_bytes()));
        let mut random = ChaCha8Rng::from_seed(key.finalize().into());
        let mut uniform = move || ((random.next_u64() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64;
        move || Complex64::from_polar((-uniform().ln()).sqrt(), TAU * uniform())
    }

    /// Normalised, these are Haar-random qubits.
    pub(super) fn gaussian_qubits(&self, count: usize) -> Vec<[Complex64; 2]> {
        let mut gaussian = self.gaussians(&[]);
        (0..count).map(|_| [gaussian(), gaussian()]).collect()
    }

    /// Overwrites `state`: its first half with the real parts, and its second with the imaginary.
    pub(crate) fn write_haar_state(
        &self,
        u: &[f64],
        state: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        /// The amplitudes between two checks for a request to stop.
        const RUN: usize = 1 << 12;
        state.fill(0.0);
        let (re, im) = state.split_at_mut(state.len() / 2);
        let (mut gaussian, mut norm_squared) = (self.gaussians(u), 0.0);
        for (re, im) in re[..1 << self.features].chunks_mut(RUN).zip(im.chunks_mut(RUN)) {
            let amplitudes = re.iter_mut().zip(im).map(|(re, im)| {
                Complex64 { re: *re, im: *im } = gaussian();
                *re * *re + *im * *im
            });
            norm_squared += amplitudes.sum::<f64>();
            control.check()?;
        }
        let scale = norm_squared.sqrt().recip();
        state.iter_mut().for_each(|value| *value *= scale);
        Ok(())
    }
}
