"""Makes Python collect garbage less often. The tests and linters put this folder on PYTHONPATH; benchmarks do not."""

import gc

gc.set_threshold(50_000)
