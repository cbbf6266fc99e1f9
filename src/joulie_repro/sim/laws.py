"""The equations that Joulie's reports print, and the speed that a real power limit implies."""

import numpy as np

from joulie_repro.arrays import Floats

Values = Floats | float


def cpu_watts(
    u: Values, f: Values, idle_w: Values, peak_w: Values, alpha: Values, beta: Values
) -> Floats:
    """idle + (peak − idle)·u^α·f^β: a node's watts at load u and relative frequency f."""
    return np.asarray(idle_w + (peak_w - idle_w) * np.power(u, alpha) * np.power(f, beta))


def cpu_speed(f: Values, s: Values) -> Floats:
    """1 − s·(1 − f): the speed of work with sensitivity s at relative frequency f."""
    return np.asarray(1 - s * (1 - f))


def gpu_watts(g: Values, idle_w: Values, peak_w: Values, gamma: Values) -> Floats:
    """idle + (peak − idle)·g^γ: one GPU's watts at load g, which is utilisation times speed."""
    return np.asarray(idle_w + (peak_w - idle_w) * np.power(g, gamma))


def documented_gpu_speed(cap_w: Values, peak_w: Values, gamma: Values) -> Floats:
    """(cap / peak)^(1/γ): the reports' formula, which slows a job however little it draws."""
    return np.asarray(np.power(cap_w / peak_w, 1 / gamma))


def highest_gpu_load(cap_w: Values, idle_w: Values, peak_w: Values, gamma: Values) -> Floats:
    """((cap − idle) / (peak − idle))^(1/γ): the load at which `gpu_watts` reaches the cap."""
    return np.asarray(np.power((cap_w - idle_w) / (peak_w - idle_w), 1 / gamma))


def limited_gpu_speed(gpu_util: Values, highest_load: Values) -> Floats:
    """min(1, highest load / utilisation): a limit slows only a job that would draw more."""
    return np.asarray(highest_load / np.maximum(gpu_util, highest_load))
