"""The benchmarks in the order of the table, each with the function that measures it.

The functions are only named, so that publishing needs none of the packages that measuring does.
"""

PARTS = {
    "coherence-program": "coherence_program:measure",
    "gzip-program": "gzip_program:measure",
    "stack-program": "stack_program:measure",
    "long-stack-program": "stack_program:measure_long",
    "link-kernels-and-program": "link_program:measure",
    "wide-link-kernels": "link_program:measure_wide",
    "cpu-link-program": "link_program:measure_on_cpu",
    "unwrap-program": "unwrap_program:measure",
    "displacement-program": "displacement_program:measure",
    "mintpy-program": "mintpy_program:measure",
    "filter-kernels": "filter_kernels:measure",
    "record-program": "record_program:measure",
    "isce3-program": "isce3_program:measure",
    "scipy-program": "scipy_program:measure",
    "match-program": "match_program:measure",
    "coherence-kernels": "coherence_kernels:measure",
    "python-kernels": "python_kernels:measure",
    "record-kernels": "record_kernels:measure",
    "match-kernels": "match_kernels:measure",
    "image-kernels": "image_kernels:measure",
    "deconvolution-kernels": "deconvolution:measure",
}
