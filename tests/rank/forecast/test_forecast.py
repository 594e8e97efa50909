import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ingest.tables.series import read_series
from rank.forecast.backtest import run_backtest
from rank.forecast.forecaster import forecast_series
from tests.support.fixtures import REAL_DATA_DIRECTORY, needs_real_data


def generate_noise(steps, series, seed=0):
    return np.random.default_rng(seed).normal(size=(steps, series))


def generate_seasonal_series(steps, series, period):
    """Return seasonal series, each with a different phase."""
    angle = np.arange(steps)[:, None] / period + np.arange(series) / series
    return 50 + 10 * np.sin(2 * np.pi * angle)


def measure_error(history, truth, season):
    """Return the mean absolute error from the true values over the forecast horizon."""
    future = truth[len(history) :]
    return np.abs(forecast_series(history, len(future), season).point - future).mean()


def measure_coverage(bounds, actual):
    return ((bounds.low <= actual) & (actual <= bounds.high)).mean()


@pytest.mark.parametrize(
    ("season", "period", "cycles"), [(52, 52.18, 3), (12, 12, 4), (4, 4, 6), (7, 7, 8), (365, 7, 8)]
)
@pytest.mark.parametrize("series", [1, 30])
def test_seasonality_is_recovered(season, period, cycles, series):
    truth = generate_seasonal_series(round(period * (cycles + 1)), series, period)
    steps = round(period * cycles)
    assert measure_error(truth[:steps] + generate_noise(steps, series), truth, season) < 1


@pytest.mark.slow
def test_daily_series_have_weekly_and_yearly_seasonality():
    truth = generate_seasonal_series(900, 2, 365.25) * generate_seasonal_series(900, 2, 7) / 50
    assert measure_error(truth[:800] + generate_noise(800, 2), truth, 365) < 1


def test_missing_values_do_not_shift_seasonality():
    truth = generate_seasonal_series(260, 20, 52.18)
    history = truth[:208] + generate_noise(208, 20)
    history[generate_noise(208, 20, seed=1) > 0.8] = np.nan
    history[:90, :10] = history[-3:] = history[20::52] = np.nan
    assert measure_error(history, truth, 52) < 1


def test_weak_seasonality_is_pooled_across_series():
    truth = np.tile(20 + 0.5 * np.tile(generate_noise(12, 1, seed=1), (4, 1)), 60)
    history = truth[:36] + generate_noise(36, 60)
    unpooled_error = np.mean(
        [measure_error(history[:, [index]], truth[:, [index]], 12) for index in range(20)]
    )
    assert measure_error(history, truth, 12) < 0.8 * unpooled_error


@pytest.mark.parametrize("steps", [40, 70, 156])
def test_white_noise_has_no_seasonality(steps):
    assert forecast_series(50 + generate_noise(steps, 50), 52, 52).point.std(axis=0).mean() < 0.15


@pytest.mark.parametrize(("start", "slope"), [(10, 2), (500, -3), (20, -1)])
def test_linear_trend_is_extrapolated(start, slope):
    line = start + slope * np.arange(40.0)[:, None]
    assert forecast_series(line[:30], 10, 52).point == pytest.approx(line[30:], abs=0.1)


def test_exponential_growth_is_damped():
    doubling = 2.0 ** np.arange(8)[:, None]
    assert doubling[-1] < forecast_series(doubling, 52, 52).point[-1] < 50 * doubling[-1]


def test_spike_is_ignored_and_level_shift_is_followed():
    history = 50 + generate_noise(60, 2)
    history[-2, 0] = 200
    history[-8:, 1] += 30
    assert forecast_series(history, 1, 52).point[0] == pytest.approx([50, 80], abs=4)


def test_constant_series_stays_constant_and_short_series_is_nan():
    history = np.array([[0, 0.1, -7, 1, np.nan]] * 6)
    history[:3, 3] = np.nan
    for bound in forecast_series(history, 2, 52):
        np.testing.assert_array_equal(bound, [[0, 0.1, -7, np.nan, np.nan]] * 2)


@pytest.mark.parametrize("steps", [4, 8, 17, 40, 80, 156])
@pytest.mark.parametrize("kind", ["noise", "walk", "trend"])
def test_intervals_have_nominal_coverage(kind, steps):
    horizon = max(steps // 4, 4)
    shocks = generate_noise(steps + horizon, 200, seed=steps)
    drift = 0.3 * np.arange(len(shocks))[:, None] * generate_noise(1, 200)
    values = 200 + {"noise": shocks, "walk": shocks.cumsum(axis=0), "trend": drift + shocks}[kind]
    assert (
        0.72 < measure_coverage(forecast_series(values[:steps], horizon, 52), values[steps:]) < 0.88
    )


def test_forecast_is_scale_invariant():
    history = generate_seasonal_series(40, 3, 12) + generate_noise(40, 3)
    units = np.array([1e-9, 1, 1e12])
    expected = np.array(forecast_series(history, 6, 12))
    assert forecast_series(history * units, 6, 12) / units == pytest.approx(expected)


@settings(max_examples=150)
@given(
    arrays(
        float,
        st.tuples(st.integers(0, 30), st.integers(0, 8)),
        elements=st.sampled_from([np.nan, 0, 1])
        | st.floats(-10, 1e9, width=64).map("{:.9f}".format).map(float),
    ),
    st.integers(1, 40),
    st.sampled_from([1, 2, 4, 7, 12, 52, 365]),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.slow
def test_any_history_gives_ordered_finite_bounds(history, horizon, season):
    point, low, high = forecast_series(history, horizon, season)
    has_enough_values = np.isfinite(history).sum(axis=0) >= 4
    assert (np.isfinite([point, low, high]) == has_enough_values).all()
    assert ((low <= point) & (point <= high))[:, has_enough_values].all()
    assert not (low[:, ~(history < 0).any(axis=0)] < 0).any()
    assert run_backtest(history, horizon, season).error.shape == has_enough_values.shape


def test_backtest_does_not_use_held_out_values():
    history = np.array([[3.0] * 8 + [13, 3], [1, 2, 3, 4, 5, 6, 7, np.nan, 9, 10]]).T
    result = run_backtest(history, 2, 4)
    assert result.error == pytest.approx([5, 0], abs=0.1)
    assert result.no_change_error.tolist() == [5, 2.5]
    assert result.last_year_error.tolist() == [5, 4]
    assert result.coverage[0] == 0.5


def test_backtest_returns_nan_without_enough_history():
    result = run_backtest(50 + generate_noise(54, 1), 10, 52)
    assert np.isfinite(result.error) and np.isnan(result.last_year_error)
    result = run_backtest(50 + generate_noise(5, 1), 3, 52)
    assert np.isnan([result.error, result.coverage]).all()


@needs_real_data
@pytest.mark.parametrize("name", ["hermes/f1_main_100_sequences", "sneakers/us_female_sneakers"])
@pytest.mark.slow
def test_real_series_beat_the_seasonal_naive_baseline(name):
    """On the year before the last, which is kept for the benchmark."""
    result = run_backtest(
        read_series(REAL_DATA_DIRECTORY / "series" / f"{name}.csv.gz").values[:-52], 52, 52
    )
    assert (result.error / result.last_year_error).mean() < 0.85
    assert 0.75 < result.coverage.mean() < 0.85
