"""The usual way to diagnose: window statistics and envelope harmonics, then a classifier."""

import numpy as np
from scipy import fft
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC

WINDOWS_PER_CLIP = 4
BANDS = 16
SLIP = 0.015

CLASSIFIERS = {
    "forest": lambda: RandomForestClassifier(100, random_state=0),
    "SVM": lambda: SVC(C=10),
    "logistic regression": lambda: LogisticRegression(max_iter=2000),
    "self-training": lambda: SelfTrainingClassifier(LogisticRegression(max_iter=2000)),
}


def channels(clip):
    """A clip's channels, each as a clip."""
    return [clip] if clip.signal.ndim == 1 else map(clip.select, range(clip.signal.shape[1]))


def statistics(clip):
    """13 statistics and 16 log band energies of every channel, for each quarter of a clip."""
    return np.hstack([channel_statistics(channel) for channel in channels(clip)])


def harmonics(clip):
    """The mean log prominence of three harmonics of each fault order, in the best channel."""
    return np.max([channel_harmonics(channel) for channel in channels(clip)], axis=0)


def channel_statistics(clip):
    length = len(clip.signal) // WINDOWS_PER_CLIP
    x = clip.signal[: WINDOWS_PER_CLIP * length].reshape(WINDOWS_PER_CLIP, length)
    x = x - x.mean(axis=1, keepdims=True)
    squares, magnitudes = x * x, np.abs(x)
    variance, mean, peak = squares.mean(axis=1), magnitudes.mean(axis=1), magnitudes.max(axis=1)
    rms = np.sqrt(variance)
    lines = fft.rfft(x)[:, 1:]
    power = lines.real**2 + lines.imag**2 + 1e-30
    shares = power / power.sum(axis=1, keepdims=True)
    hz = np.arange(1, power.shape[1] + 1) * clip.fs / length
    centroid, mean_square = shares @ hz, shares @ hz**2
    columns = [
        *np.log([rms, mean, np.ptp(x, axis=1), (squares * squares).mean(axis=1) / variance**2]),
        (squares * x).mean(axis=1) / rms**3,
        *(peak / rms, rms / mean, peak / mean, peak / np.sqrt(magnitudes).mean(axis=1) ** 2),
        *(centroid, np.sqrt(mean_square), np.sqrt(mean_square - centroid**2)),
        -(shares * np.log(shares)).sum(axis=1),
    ]
    bands = np.add.reduceat(power, np.arange(BANDS) * power.shape[1] // BANDS, axis=1)
    return np.column_stack([*columns, np.log(bands / length**2)])


def channel_harmonics(clip):
    """In a whitened and in a high-passed envelope."""
    length = len(clip.signal)
    lines = fft.rfft(clip.signal - clip.signal.mean())
    whitened = lines / (np.abs(lines) + 1e-30)
    high_passed = np.where(np.arange(len(lines)) >= len(lines) // 4, lines, 0)
    analytic = fft.ifft([whitened, high_passed], length)
    envelopes = analytic.real**2 + analytic.imag**2
    spectra = np.abs(fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True))[:, : length // 8])
    turns, bearing = clip.rpm / 60 * length / clip.fs, clip.bearing
    centres = np.outer([bearing.bpfi, bearing.bpfo, 2 * bearing.bsf], [1, 2, 3]) * turns
    near = np.rint(centres[..., None] * (1 + SLIP * np.linspace(-1, 1, 17))).astype(int)
    around = centres.astype(int)[..., None] + np.arange(-25, 26)
    prominence = spectra[:, near].max(axis=-1) / np.median(spectra[:, around], axis=-1)
    return np.tile(np.log(prominence).mean(axis=-1).ravel(), (WINDOWS_PER_CLIP, 1))


def both(clip):
    """Both kinds of features."""
    return np.hstack([statistics(clip), harmonics(clip)])


def fit(name, tables, labels):
    """Fit a classifier on a table per clip. Labels are class indices, or -1 if unlabelled."""
    rows, targets = np.concatenate(tables), np.repeat(labels, WINDOWS_PER_CLIP)
    if name == "self-training" and targets.min() >= 0:
        name = "logistic regression"
    used = (targets >= 0) | (name == "self-training")
    return make_pipeline(StandardScaler(), CLASSIFIERS[name]()).fit(rows[used], targets[used])


def vote(model, tables):
    """The class that most windows of each clip vote for."""
    votes = model.predict(np.concatenate(tables)).reshape(-1, WINDOWS_PER_CLIP)
    return (votes[:, :, None] == np.arange(votes.max() + 1)).sum(axis=1).argmax(axis=1)
