"""Seasonal profiles, estimated by robust backfitting and shrunk by their signal-to-noise ratio."""

from dataclasses import dataclass

import numpy as np

from rank.forecast.model_averaging import Floats, compute_model_weights

_MIN_CYCLES = 1.25
_TREND_WIDTH = 0.6  # In cycles: too stiff to follow the pattern itself.
_BACKFIT_ITERATIONS = 3
_HUBER_THRESHOLD = 3.0  # In mean absolute residuals.
_EIGENVALUE_MARGIN = 1.3
_NOISE_SHARE = 0.8  # The remaining variation between cycles is persistent drift of the profile.
_RANDOM_WALK_LAG = 4
_EPSILON = 1e-12


@dataclass(frozen=True)
class Cycle:
    """A seasonal period, in steps."""

    period: float
    half_life: float
    """The age at which a value has half its weight in the profile."""


def get_cycles(season_length: int) -> tuple[Cycle, ...]:
    """Return the cycles of a series with `season_length` steps in a year.

    A year is not exactly 52 weeks or 365 days, and daily series also have a weekly cycle.
    """
    week = Cycle(7, half_life=90)
    if season_length == 7:
        return (week,)
    period = {52: 365.25 / 7, 365: 365.25}.get(season_length, season_length)
    year = Cycle(period, half_life=1.5 * period)
    return () if season_length < 2 else (week, year) if season_length == 365 else (year,)


def fit_seasonality(values: Floats, horizon: int, cycle: Cycle) -> tuple[Floats, Floats]:
    """Fit one cycle to `values`, shape (step_count, series_count).

    Returns:
        The seasonal component, shape (step_count + horizon, series_count), and its error variance,
        shape (series_count,). Both are 0 for a series with too few cycles.
    """
    pattern = np.zeros((len(values) + horizon, values.shape[1]))
    error_variance = np.zeros(values.shape[1])
    phases = _compute_phase_weights(len(pattern), len(values), cycle.period)
    observation_counts = phases[: len(values)].T @ np.isfinite(values)
    repeat_counts = np.maximum(observation_counts - 1, 0).sum(axis=0)
    has_enough_cycles = repeat_counts >= max((_MIN_CYCLES - 1) * cycle.period, 4)
    if has_enough_cycles.any():
        profile, noise = _backfit_profile(
            values[:, has_enough_cycles], phases[: len(values)], cycle
        )
        # If only part of the cycle has repeated, the noise is easily underestimated.
        noise_inflation = np.maximum(round(cycle.period) / repeat_counts[has_enough_cycles], 1) ** 2
        profile, error_variance[has_enough_cycles] = _denoise_profile(
            profile, noise_inflation * noise
        )
        pattern[:, has_enough_cycles] = phases @ profile
    return pattern, error_variance


def _compute_phase_weights(step_count: int, origin: int, period: float) -> Floats:
    """Return linear interpolation weights, shape (step_count, phase_count)."""
    phase_count = round(period)
    position = (np.arange(step_count) - origin) * phase_count / period
    return np.maximum(
        1 - _compute_circular_distance(position[:, None] - np.arange(phase_count), phase_count), 0
    )


def _compute_circular_distance(offset: Floats, phase_count: int) -> Floats:
    return np.abs((offset + phase_count / 2) % phase_count - phase_count / 2)


def _backfit_profile(values: Floats, phases: Floats, cycle: Cycle) -> tuple[Floats, Floats]:
    """Return the mean detrended value by phase and series, and its noise power by harmonic."""
    step_count, phase_count = phases.shape
    is_observed = np.isfinite(values).astype(float)
    values = np.nan_to_num(values)
    recency = 0.5 ** (np.arange(step_count)[::-1, None] / cycle.half_life)
    # An unobserved phase is interpolated from its neighbours.
    phase_distances = _compute_circular_distance(
        np.arange(phase_count)[:, None] - np.arange(phase_count, dtype=float), phase_count
    )
    phase_kernel = phases @ (np.eye(phase_count) + 1e-6 / (1 + phase_distances) ** 3)
    robustness_weights, pattern = is_observed, np.zeros_like(values)
    for _ in range(_BACKFIT_ITERATIONS):
        weights = robustness_weights * recency
        total_weight = phase_kernel.T @ weights
        detrended = values - _smooth_trend(
            values - pattern, robustness_weights, _TREND_WIDTH * cycle.period
        )
        profile = phase_kernel.T @ (weights * detrended) / total_weight
        profile -= profile.mean(axis=0)
        pattern = phases @ profile
        residual = (detrended - pattern) * is_observed
        limit = _HUBER_THRESHOLD * np.abs(residual).sum(axis=0) / is_observed.sum(axis=0) + _EPSILON
        robustness_weights = is_observed * limit / np.maximum(np.abs(residual), limit)
    leverage = phase_kernel.T @ weights**2 / total_weight**2
    degrees_of_freedom = np.maximum((total_weight * (1 - leverage)).sum(axis=0), _EPSILON)
    power = _estimate_noise_spectrum(
        residual * robustness_weights * np.sqrt(weights / degrees_of_freedom), cycle.period
    )
    return profile, _NOISE_SHARE * power * leverage.mean(axis=0) + _EPSILON


def _smooth_trend(values: Floats, weights: Floats, width: float) -> Floats:
    """Local linear regression with a Gaussian window."""
    lag = (np.arange(len(values)) - np.arange(len(values))[:, None]) / width
    window = np.exp(-0.5 * lag**2) * (np.abs(lag) < 6)
    total_weight, first_moment = window @ weights + _EPSILON, (window * lag) @ weights
    second_moment = (window * lag**2) @ weights + 1e-6
    weighted_sum, lagged_sum = window @ (weights * values), (window * lag) @ (weights * values)
    return (second_moment * weighted_sum - first_moment * lagged_sum) / (
        total_weight * second_moment - first_moment**2
    )


def _estimate_noise_spectrum(residual: Floats, period: float) -> Floats:
    """Return the noise power, shape (harmonic_count, series_count).

    Autocorrelated noise is strongest at the low harmonics, where it resembles seasonality.
    """
    phase_count = round(period)
    harmonic = np.arange(phase_count // 2 + 1)[:, None]
    distance = np.fft.rfftfreq(len(residual)) * period - harmonic
    window = np.exp(-0.5 * (distance / (0.5 + 0.3 * harmonic)) ** 2)
    smoothed_periodogram = (
        window @ np.abs(np.fft.rfft(residual, axis=0)) ** 2 / window.sum(axis=1)[:, None]
    )
    # With few cycles the fit absorbs a random walk's low frequencies, so use its variogram.
    short_variogram, long_variogram = (
        ((residual[lag:] - residual[:-lag]) ** 2).sum(axis=0) for lag in (1, _RANDOM_WALK_LAG)
    )
    random_walk_power = (
        (long_variogram - short_variogram)
        / (_RANDOM_WALK_LAG - 1)
        / (2 * np.sin(np.pi * harmonic.clip(1) / phase_count)) ** 2
    )
    # Interpolation between phases has smoothed the noise already.
    return np.maximum(smoothed_periodogram, random_walk_power) * (
        1 if period == phase_count else np.sinc(harmonic / phase_count) ** 2
    )


def _denoise_profile(profile: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Keep the components shared between series, and apply a Wiener filter to the remainder."""
    spectrum = np.fft.rfft(profile, axis=0, norm="ortho")
    shared = _project_on_shared_components(spectrum, noise, len(profile))
    specific, noise = (spectrum - shared)[1:], noise[1:]
    harmonic = np.arange(1.0, len(specific) + 1)[:, None]
    signal_to_noise = np.array(
        [
            strength * harmonic**-smoothness * noise.mean(axis=0) / noise
            for strength in np.logspace(-1.5, 4, 12)
            for smoothness in (0, 1, 2, 4)
        ]
    )
    log_evidence = -(
        np.log1p(signal_to_noise) + np.abs(specific) ** 2 / noise / (1 + signal_to_noise)
    ).sum(axis=1)
    gain = np.einsum(
        "ms,mhs->hs", compute_model_weights(log_evidence), signal_to_noise / (1 + signal_to_noise)
    )
    shared[1:] += gain * specific
    return np.fft.irfft(shared, len(profile), axis=0, norm="ortho"), (gain * noise).mean(axis=0)


def _project_on_shared_components(
    spectrum: np.ndarray, noise: Floats, phase_count: int
) -> np.ndarray:
    """Return the part of `spectrum` in the principal components that exceed the noise."""
    series_log_power = np.log(noise).mean(axis=0)
    harmonic_log_power = (np.log(noise) - series_log_power).mean(axis=1, keepdims=True)
    noise_scale = np.exp((series_log_power + harmonic_log_power) / 2)
    profiles = np.fft.irfft(spectrum / noise_scale, phase_count, axis=0, norm="ortho")
    # Downweight strong series, or a single one would determine the components.
    series_weights = 1 / (1 + 0.2 * (profiles**2).mean(axis=0))
    variances, components = np.linalg.eigh(
        (profiles * series_weights) @ profiles.T / series_weights.sum()
    )
    effective_series_count = series_weights.sum() ** 2 / (series_weights**2).sum()
    noise_edge = (1 + np.sqrt(phase_count / effective_series_count)) ** 2  # Marchenko-Pastur.
    components = components[
        :, (variances > _EIGENVALUE_MARGIN * noise_edge) & (effective_series_count > 5)
    ]
    if not components.size:
        return np.zeros_like(spectrum)
    loadings = components.T @ profiles
    component_variance = np.maximum((loadings**2).mean(axis=1, keepdims=True) - 1, _EPSILON)
    signal = component_variance * (1 + (loadings**2 / component_variance).mean(axis=0)) / 2
    return (
        np.fft.rfft(components @ (loadings * signal / (signal + 1)), axis=0, norm="ortho")
        * noise_scale
    )
