from support.benches import any_bench, bench, make_bench

__all__ = ["any_bench", "bench", "make_bench"]
