"""Writes an image as SAR processors do. Each function returns the name to give halocorr."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import PROGRAM, as_parts, execute, halocorr

UTM_GRID = (470000.0, 5.0, 0.0, 5550000.0, 0.0, -10.0)
MAP_INFO = "map info = {UTM, 1.5, 1.5, 470002.5, 5549995, 5, 10, 32, North, WGS-84}\n"
HAS_GDAL = shutil.which("gdalinfo") and any(PROGRAM.parents[1].glob("lib*/**/halocorr_gdal.so"))
needs_gdal = pytest.mark.skipif(not HAS_GDAL, reason="GDAL is not installed")


def gdal(*line):
    done = execute(line)
    assert done.returncode == 0, done.stderr
    return done.stdout


def exported(name, *words):
    """The samples of a raster, as halocorr reads them."""
    halocorr("export", name, "-o", "x.npy", "--overwrite", *words)
    values = np.load("x.npy")
    return values["r"] + 1j * values["i"] if values.dtype.names else values


def warnings_of(done):
    start = "halocorr: warning: "
    return [line[len(start) :] for line in done.stderr.splitlines() if line.startswith(start)]


def gamma(image, stem, kind="FCOMPLEX", line_header=0, date="2018 8 13 5 42 1.25"):
    samples = as_parts(image, ">f4" if kind == "FCOMPLEX" else ">i2")
    Path(f"{stem}.rslc").write_bytes(
        b"".join(b"#" * line_header + row.tobytes() for row in samples)
    )
    Path(f"{stem}.rslc.par").write_text(
        f"Image Parameter File\n\ntitle: a test: {stem}\ndate: {date}\n"
        f"line_header_size: {line_header}\nrange_samples:   {image.shape[1]}\n"
        f"azimuth_lines:   {image.shape[0]}\nimage_format:  {kind}\nrange_pixel_spacing: 2.5   m\n"
        "azimuth_pixel_spacing: 14.0   m\nnear_range_slc: 800000.0  m\n"
        "radar_frequency: 5.405e+09  Hz\n"
    )
    return f"{stem}.rslc"


def isce(image, stem):
    image.astype("<c8").tofile(f"{stem}.slc")
    rows, cols = image.shape
    values = {"width": cols, "length": rows, "data_type": "CFLOAT", "byte_order": "l"}
    values |= {"scheme": "BIP", "number_bands": 1, "file_name": "/gone/other.slc"}
    lines = (
        f'<property name="{key}"><value>{value}</value></property>\n'
        for key, value in values.items()
    )
    Path(f"{stem}.slc.xml").write_text(f"<imageFile>\n{''.join(lines)}</imageFile>\n")
    return f"{stem}.slc"


def vrt(path, shape, inside, subclass=""):
    Path(path).write_text(
        f'<VRTDataset rasterXSize="{shape[1]}" rasterYSize="{shape[0]}">\n'
        f'<VRTRasterBand band="1" dataType="CFloat32" {subclass}>\n'
        f"<NoDataValue>0.0</NoDataValue>\n{inside}</VRTRasterBand>\n</VRTDataset>\n"
    )
    return path


def source_name(path):
    return f'<SourceFilename relativeToVRT="1">{Path(path).name}</SourceFilename>'


def raw_vrt(image, stem):
    """A view of a part of a larger file."""
    np.pad(image, ((1, 0), (0, 3)), constant_values=7).astype(">c8").tofile(f"{stem}.slc")
    stride = 8 * (image.shape[1] + 3)
    layout = f"<ImageOffset>{stride}</ImageOffset><LineOffset>{stride}</LineOffset>"
    layout += "<ByteOrder>MSB</ByteOrder>"
    inside = source_name(f"{stem}.slc") + layout
    return vrt(f"{stem}.slc.vrt", image.shape, inside, 'subClass="VRTRawRasterBand"')


def mosaic(image, stem):
    """Two bursts. The second overlaps the first with rows of no-data."""
    half = len(image) // 2
    second = np.pad(image[half:], ((4, 0), (0, 0)))
    inside = ""
    for top, burst, save in ((0, image[:half], raw_vrt), (half - 4, second, isce)):
        size = f'xSize="{burst.shape[1]}" ySize="{len(burst)}"'
        inside += (
            f"<ComplexSource>{source_name(save(burst, f'{stem}_{top}'))}<NODATA>0</NODATA>"
            f'<SrcRect xOff="0" yOff="0" {size}/>'
            f'<DstRect xOff="0" yOff="{top}" {size}/></ComplexSource>\n'
        )
    return vrt(f"{stem}.slc.full.vrt", image.shape, inside).removesuffix(".vrt")


def roi_pac(image, stem):
    image.astype("<c8").tofile(f"{stem}.slc")
    Path(f"{stem}.slc.rsc").write_text(f"WIDTH   {image.shape[1]}\nFILE_LENGTH\t{len(image)}\n")
    return f"{stem}.slc"


def envi(image, stem, more="", interleave=None):
    """With `interleave`, the image is the second of two bands."""
    code = {"c8": 6, "f8": 5, "f4": 4, "i2": 2, "u1": 1}[image.dtype.str[1:]]
    bands = (
        np.stack([image[::-1], image], {"bsq": 0, "bil": 1, "bip": 2}[interleave])
        if interleave
        else image
    )
    Path(f"{stem}.img").write_bytes(b"###" + bands.astype(image.dtype).tobytes())
    Path(f"{stem}.hdr").write_text(
        f"ENVI\ndescription = {{\n  lines = 1}}\nsamples = {image.shape[1]}\n"
        f"lines   = {len(image)}\n"
        f"bands = {2 if interleave else 1}\nheader offset = 3\ndata type = {code}\n"
        f"interleave = {interleave or 'bsq'}\nbyte order = {int(image.dtype.str[0] == '>')}\n{more}"
    )
    return f"{stem}.img"


def snap(image, stem, part=">f4"):
    envi(image.imag.astype(part), f"q_{stem}", "data gain values = {1.0}\n")
    return envi(image.real.astype(part), f"i_{stem}", "data gain values = {1.0}\n")


def nisar(image, stem, product="LSAR/RSLC/swaths", polarization="HH", frequency="A"):
    with h5py.File(f"{stem}.h5", "a") as file:
        group = file.require_group(f"science/{product}/frequency{frequency}")
        group.create_dataset(
            polarization, data=image, chunks=(16, 32), compression="gzip", shuffle=True
        )
        if product.endswith("grids"):
            add_grid(group, "xCoordinates", "yCoordinates", image.shape, UTM_GRID)
    return f"{stem}.h5"


def add_grid(group, x, y, shape, grid):
    group[x] = grid[0] + grid[1] * (np.arange(shape[1]) + 0.5)
    group[y] = grid[3] + grid[5] * (np.arange(shape[0]) + 0.5)
    group["projection"] = np.int32(32632)
    group["projection"].attrs["epsg_code"] = 32632


def opera(image, stem, grid=UTM_GRID):
    with h5py.File(f"{stem}.h5", "w") as file:
        file.create_dataset("data/VV", data=image, chunks=(16, 32), compression="gzip")
        file["data/VV"].attrs["grid_mapping"] = np.bytes_("projection")
        file["data/decoy"] = image[::-1]
        add_grid(file["data"], "x_coordinates", "y_coordinates", image.shape, grid)
    return f"{stem}.h5"


def translated(extension, *options):
    def save(image, stem):
        gdal("gdal_translate", *options, envi(image, f"{stem}_plain", MAP_INFO), stem + extension)
        return stem + extension

    return save


def fits(path, units):
    """`units` are pairs of an array and further cards. The primary unit has no data."""

    def header(cards):
        text = "".join(f"{key:<8}= {value:>20} / note".ljust(80) for key, value in cards.items())
        return (text + "END").ljust(2880).encode()

    parts = [header({"SIMPLE": "T", "BITPIX": 8, "NAXIS": 0})]
    for array, more in units:
        bits = 8 * array.itemsize * (-1 if array.dtype.kind == "f" else 1)
        cards = {"XTENSION": "'IMAGE   '", "BITPIX": bits, "NAXIS": array.ndim}
        cards |= {f"NAXIS{i + 1}": side for i, side in enumerate(array.shape[::-1])}
        data = array.astype(array.dtype.newbyteorder(">")).tobytes()
        parts += [header(cards | more), data + bytes(-len(data) % 2880)]
    Path(path).write_bytes(b"".join(parts))
    return path


WRITERS = {
    "gamma": gamma,
    "gamma_scomplex": lambda image, stem: gamma(image, stem, "SCOMPLEX", 12) + ".par",
    "isce": isce,
    "isce_xml": lambda image, stem: isce(image, stem) + ".xml",
    "raw_vrt": raw_vrt,
    "beside_vrt": lambda image, stem: raw_vrt(image, stem).removesuffix(".vrt"),
    "mosaic": mosaic,
    "roi_pac": roi_pac,
    "roi_pac_rsc": lambda image, stem: roi_pac(image, stem) + ".rsc",
    "envi": lambda image, stem: envi(image.astype(">c8"), stem, MAP_INFO),
    "envi_hdr": lambda image, stem: envi(image, stem).replace(".img", ".hdr"),
    "bsq": lambda image, stem: envi(image, stem, interleave="bsq"),
    "bil": lambda image, stem: envi(image, stem, interleave="bil"),
    "bip": lambda image, stem: envi(image, stem, interleave="bip"),
    "snap": snap,
    "snap_int16": lambda image, stem: snap(image, stem, ">i2"),
    "rslc": lambda image, stem: nisar(as_parts(image, "<i2"), stem, polarization="VV"),
    "gslc": lambda image, stem: nisar(image, stem, "SSAR/GSLC/grids", "VV"),
    "opera": opera,
}
GDAL_WRITERS = {
    "tiff": translated(".tif", "-co", "ENDIANNESS=BIG", "-a_nodata", 0),
    "tiff_cint16": translated(".tiff", "-ot", "CInt16", "-co", "COMPRESS=LZW"),
    "tiff_tiles": translated(
        ".tif",
        "-co",
        "TILED=YES",
        "-co",
        "BLOCKXSIZE=48",
        "-co",
        "BLOCKYSIZE=32",
        "-co",
        "COMPRESS=DEFLATE",
    ),
    "gdal_vrt": translated(".vrt", "-of", "VRT", "-a_nodata", 0),
    "scaling_vrt": translated(".vrt", "-of", "VRT", "-scale", 0, 1, 0, 1),
}
