"""How a worker holds its memory, and how it shows that it has run out."""

import re

# By default glibc hands each large tensor back to the system, and faults its pages in again on the
# next step. That costs a quarter of the training time. Huge pages save a twentieth more.
KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**31),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # or loky takes what is kept for a leak, and restarts
}

# From CUDA, from the CPU's allocators, and from the kernel.
OUT_OF_MEMORY = re.compile(r"out of memory|ALLOC_FAILED|MemoryError|allocate memory|SIGKILL")
