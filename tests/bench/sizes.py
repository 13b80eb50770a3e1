"""How large the binaries are."""

import gzip


def sizes(arena, figures, round_trip):
    if round_trip:
        return
    packed = gzip.compress(arena.binary("pvc").read_bytes())
    figures.bound("The combined binary, gzipped, in MB", len(packed) / 1e6, most=4.85)
    figures.bound("`pvc` alone, in MB", arena.own_binary.stat().st_size / 1e6, most=6)
