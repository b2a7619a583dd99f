"""A call of each function, with the words that ask the same of its command."""

import dataclasses
import functools
import re
from collections.abc import Callable

import numpy as np
from harness import make_result, read_datasets, speckle_pair

import halocorr

DATES = [str(day).replace("-", "") for day in np.datetime64("2023-01-09") + 12 * np.arange(40)]
WAVELENGTH = 0.05546576


@dataclasses.dataclass
class Case:
    function: Callable
    arrays: dict
    options: dict
    words: Callable
    """Saves the arrays, and returns the command with its inputs."""
    layers: tuple = ()
    """The datasets of a function that returns bare arrays."""
    small_memory: str = "200KiB"
    """A cap that makes it cut its work up."""

    def call(self, arrays=None, **more):
        """The results, under the names of the command's datasets."""
        result = self.function(**(self.arrays | (arrays or {})), **(self.options | more))
        if self.layers:
            planes = result if isinstance(result, tuple) else [result]
            return dict(zip(self.layers, planes, strict=True))
        return datasets_in(result)

    def call_in_bands(self, arrays=None, **more):
        """Under a small cap, or the least that the device needs."""
        cap = self.small_memory
        while True:
            try:
                return self.call(arrays, **more, memory=cap)
            except ValueError as refusal:
                needed = re.search(r"too small .* Give (\S+) or more", str(refusal))
                if not needed or needed[1] == cap:
                    raise
                cap = needed[1]

    def run_command(self, device):
        words = self.words(**self.arrays)
        for name, value in self.options.items():
            words += option_words(name, value)
        return read_datasets(make_result(*words, device=device))


def datasets_in(result, group=""):
    found = {}
    for name, value in vars(result).items():
        if dataclasses.is_dataclass(value):
            found |= datasets_in(value, f"{name}/")
        elif isinstance(value, list):
            found |= {f"{name}/{i}": each for i, each in enumerate(value)}
        elif hasattr(value, "shape") and (group or name != "time"):
            found[group + name] = value
    return found


def option_words(name, value):
    option = "--" + name.replace("_", "-")
    if name in ("pairs", "dates"):
        return []
    if value is True:
        return [option]
    if isinstance(value, list):
        return [word for each in value for word in option_words(name, each)]
    if isinstance(value, tuple):
        separator = "x" if name in ("window", "looks", "stride") else ","
        value = (":" if name == "wavelengths" else separator).join(map(str, value))
    return [option, value]


def assert_same_bits(found, expected):
    assert found
    for name, array in found.items():
        own, other = np.asarray(array), np.asarray(expected[name])
        assert (own.shape, own.dtype) == (other.shape, other.dtype), name
        assert own.tobytes() == other.tobytes(), name


def saved(name, array):
    np.save(name, array)
    return f"{name}.npy"


def companions(**arrays):
    return [word for name, array in arrays.items() for word in (f"--{name}", saved(name, array))]


def holes(shape, seed=1):
    return (np.random.default_rng(seed).random(shape) > 0.05).astype(np.uint8)


def bowl(shape):
    rows, cols = np.indices(shape)
    squares = (rows / shape[0] - 0.5) ** 2 + (cols / shape[1] - 0.5) ** 2
    return np.exp(-20 * squares).astype(np.float32)


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, 2)).view(complex)[..., 0]


def sinking_stack(dates, shape):
    """It has a hole on one date, and a persistent scatterer."""
    ground = noise(shape)
    ground[20, 30] = 50
    motion = np.exp(0.8j * np.arange(dates)[:, None, None] * bowl(shape))
    stack = (ground + 0.4 * noise((dates, *shape), 1)) * motion
    stack[2, 5:15, 8:30] = 0
    return stack.astype(np.complex64)


def fringes(shape):
    found = (np.exp(25j * bowl(shape)) + 0.3 * noise(shape)).astype(np.complex64)
    found[3:9, 10:20] = np.nan
    return found


def pair_case(function, layer, names=(), **options):
    reference, secondary = speckle_pair((131, 83))
    extras = {"mask": holes((131, 83)), "flatten": 9 * bowl((131, 83))}

    def words(reference, secondary, **others):
        images = [saved("a", reference), saved("b", secondary)]
        return ["coherence", *images, "--layers", layer, *companions(**others)]

    arrays = {"reference": reference, "secondary": secondary} | {n: extras[n] for n in names}
    return Case(function, arrays, options, words, (layer,), "160KiB")


def link_case(dates, names=(), **options):
    shape = (101, 53)
    extras = {"mask": holes(shape), "flatten": np.float32([i * bowl(shape) for i in range(dates)])}

    def words(stack, flatten=(), **others):
        images = [saved(date, image) for date, image in zip(DATES, stack, strict=False)]
        phases = [w for i, p in enumerate(flatten) for w in ("--flatten", saved(f"phase{i}", p))]
        return ["link", *images, *phases, *companions(**others)]

    arrays = {"stack": sinking_stack(dates, shape)} | {name: extras[name] for name in names}
    return Case(halocorr.link, arrays, options, words, small_memory="900KiB")


def filter_case(**options):
    def words(interferogram):
        return ["filter", saved("z", interferogram)]

    arrays = {"interferogram": fringes((301, 70))}
    return Case(halocorr.goldstein, arrays, options, words, ("interferogram",))


def unwrap_case(as_given=np.asarray, **options):
    shape = (90, 123)

    def words(interferogram, **others):
        return ["unwrap", saved("z", interferogram), *companions(**others)]

    arrays = {
        "interferogram": as_given(fringes(shape)),
        "coherence": 0.9 - 0.3 * bowl(shape),
        "mask": holes(shape),
    }
    return Case(halocorr.unwrap, arrays, options, words, ("unwrapped", "component"), "8MiB")


def timeseries_case(**options):
    """One pair is reversed, and some cells have an error of a cycle, or a void pair."""
    shape = (70, 45)
    pairs = [(3, 1) if pair == (1, 3) else pair for pair in halocorr.pairs(7)]
    phases = np.arange(7)[:, None, None] * bowl(shape) + 0.1 * noise((7, *shape)).real
    unwrapped = np.float32([phases[i] - phases[j] for i, j in pairs])
    unwrapped[4, 10:20, 5:25] += 2 * np.pi
    unwrapped[7, 30:50, 20:] = np.nan
    coherence = np.random.default_rng(2).random(unwrapped.shape, np.float32)
    names = [f"{DATES[i]}_{DATES[j]}" for i, j in pairs]

    def words(unwrapped, coherence):
        line = ["timeseries", *map(saved, names, unwrapped), "--coherence"]
        return line + [saved(f"{name}_c", own) for name, own in zip(names, coherence, strict=True)]

    arrays = {"unwrapped": unwrapped, "coherence": coherence}
    options |= {"pairs": pairs, "dates": DATES[:7], "wavelength": WAVELENGTH}
    return Case(halocorr.timeseries, arrays, options, words, small_memory="100KiB")


def match_case(shape=(150, 90), **options):
    """The picture has a second, noisy copy of each object."""
    picture = 5 + noise(shape).real.astype(np.float32)
    objects = np.stack([picture[10:22, 30:39], picture[100:112, 5:14]])
    picture[60:72, 50:59] = objects[0] + 0.1 * noise((12, 9), 1).real
    picture[130:142, 70:79] = objects[1] + 0.1 * noise((12, 9), 2).real

    def words(picture, objects):
        return ["match", saved("picture", picture), *map(saved, ("one", "two"), objects)]

    arrays = {"picture": picture, "objects": objects}
    cap = "64MiB" if shape[0] > 1000 else "1MiB" if "metric" in options else "200KiB"
    return Case(halocorr.match, arrays, options, words, small_memory=cap)


def deconvolve_case(shape=(8, 65, 48), has_holes=False, **options):
    cube = (bowl(shape[-2:]) + 0.01 * noise(shape).real).astype(np.float32)
    arrays = {"cube": cube}
    if has_holes:
        cube[holes(shape) == 0] = np.nan
        arrays["mask"] = holes(shape[-2:], 2)

    def words(cube, **others):
        return ["deconvolve", saved("cube", cube), *companions(**others)]

    options["wavelengths"] = (1.5, 2.4)
    return Case(halocorr.deconvolve, arrays, options, words, small_memory="600KiB")


def correlate_case(shape=(90_011, 2), dtype=np.int16, laser=0, **options):
    """The channels share half of their noise, and a few samples are at full scale."""
    limits = np.iinfo(dtype)
    values = noise(shape).real + noise((*shape[:-1], 1), 1).real
    if laser:
        values += 8 * np.cos(2 * np.pi * (np.arange(shape[0])[:, None] - 2.3) / laser)
    record = (values * (limits.max - limits.min) / 40 + (limits.max + limits.min) / 2).astype(dtype)
    record.flat[[30_001, 30_500, 120_000]] = limits.max

    def words(record):
        return ["correlate", saved("record", record)]

    options = {"block_segments": 300} | options
    return Case(halocorr.correlate, {"record": record}, options, words, small_memory="1MiB")


MAKERS = {
    "correlate": lambda: correlate_case(g2=True, lags=70, spectrum=256),
    "correlate-channels": lambda: correlate_case(
        (3, 70_000),
        np.uint8,
        period=5,
        pick=(2, 0),
        lags=3,
        volts_per_count=(0.5, 2e-3),
        sample_rate=657.5e6,
        block_segments=1 << 20,
    ),
    "correlate-fitted": lambda: correlate_case(
        laser=8.21875, period="auto", first_pulse="auto", g2=True
    ),
    "correlate-captures": lambda: correlate_case(
        (70, 1004, 2), np.uint16, capture_skip=9, lags=20, spectrum=64
    ),
    "correlate-clipped": lambda: correlate_case(
        reject_clipped=0, clip_levels=(-30_000, 30_000), g2=True, lags=60, spectrum=100
    ),
    "correlate-long": lambda: correlate_case(
        (9_000_001, 2), np.int8, lags=5, spectrum=32, block_segments=100_000
    ),
    "match": lambda: match_case(best=5, map=True),
    "match-threshold": lambda: match_case(metric="zncc", threshold=0.2, min_distance=4),
    "match-first": lambda: match_case(metric="ssd", threshold=1.5, first=True),
    "match-large": lambda: match_case((1500, 1100), metric="zncc", best=3, map=True),
    "deconvolve": lambda: deconvolve_case(model=True),
    "deconvolve-holes": lambda: deconvolve_case(
        (2, 8, 40, 31),
        True,
        wavelength_axis=1,
        normalize_flux=True,
        protect=[(5, 6, 3), (30, 9, 2)],
    ),
    "deconvolve-exposures": lambda: deconvolve_case(
        (6, 3, 40, 31),
        wavelength_axis=0,
        center=(18.5, 14),
        order=1,
        basis="wavelength",
        edge=3,
        model=True,
    ),
    "coherence": lambda: pair_case(halocorr.coherence, "coherence", ["mask", "flatten"]),
    "coherence-looks": lambda: pair_case(halocorr.coherence, "coherence", looks=(3, 9)),
    "coherence-fringes": lambda: pair_case(
        halocorr.coherence, "coherence", looks=(2, 3), window=(4, 3), remove_fringes=True
    ),
    "interferogram": lambda: pair_case(
        halocorr.interferogram, "interferogram", ["mask", "flatten"], looks=(2, 3), min_valid=0.8
    ),
    "link": lambda: link_case(
        17, ["mask", "flatten"], window=(5, 9), stride=(2, 3), ministack=3, compressed=3
    ),
    "link-defaults": lambda: link_case(4),
    "link-emi": lambda: link_case(
        16, window=(7, 7), stride=(3, 6), estimator="emi", alpha=0.05, ps_threshold=0.3
    ),
    "link-evd": lambda: link_case(5, window=(7, 7), estimator="evd", neighbours="all"),
    "goldstein": filter_case,
    "goldstein-strong": lambda: filter_case(alpha=0.9, patch=16),
    "unwrap": lambda: unwrap_case(nlooks=8),
    "unwrap-radians": lambda: unwrap_case(np.angle),
    "timeseries": timeseries_case,
    "timeseries-options": lambda: timeseries_case(
        reference=(2, 3), no_repair=True, min_coherence=0.5, min_network_coherence=0.99
    ),
}
ONE_FOR_EACH_FUNCTION = [name for name in MAKERS if "-" not in name]


@functools.cache
def case_named(name):
    return MAKERS[name]()
