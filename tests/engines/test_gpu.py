"""The GPU engine without a GPU: its layout in NumPy, its kernels in Numba's simulator and through NVIDIA's compiler.

Numba picks the simulator on import, so this file runs itself again in a subprocess. To run any tests that way:

    NUMBA_ENABLE_CUDASIM=1 python tests/engines/test_gpu.py tests/engines/test_conformance.py -k "gpu and 1e-08"
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import cuda

from eqcm import GOE, Attention, Ising, PauliSum, QuantumFeatures, Refusal, Uniform
from eqcm.engines import choice
from eqcm.engines.chebyshev.operator import Operator
from eqcm.engines.gpu import device, engine, kernels, matrix, passes
from eqcm.physics import Machine
from eqcm.physics.pauli import parity_signs, sparse_matrix

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
on_device = pytest.mark.skipif(not cuda.is_available(), reason="runs on a GPU, or in the simulator's subprocess")
off_device = pytest.mark.skipif(cuda.is_available(), reason="a GPU is present")
CONFORMANCE = (
    "test_values_lie_within_the_reported_error[gpu-complex matrix-1e-08]",
    "test_at_time_zero_each_site_holds_its_own_input[gpu]",
    "test_a_tolerance_below_rounding_is_refused[gpu]",
)


def operator_of(hamiltonian, sites):
    machine = Machine.build(sites, hamiltonian, Attention(), [1.0], "local")
    return machine, Operator.of(machine)


@off_device
def test_without_a_gpu_the_refusal_says_what_is_needed():
    with pytest.raises(Refusal, match=r"no GPU is present.*eqcm\[gpu\]"):
        QuantumFeatures(engine="gpu").fit_transform([[1, -1]])


def test_auto_never_considers_the_gpu():
    assert "gpu" not in [candidate.name for candidate in choice.candidates("auto")]


@pytest.mark.parametrize(("sites", "count", "streams"), [(12, 1, 5), (20, 2, 8), (28, 3, 11), (30, 3, 13)])
def test_a_chain_takes_few_passes_of_whole_lines(sites, count, streams):
    arranged = passes.arrange(operator_of(Ising(), sites)[1].bands, 2**sites, kernels.TILE)
    assert (len(arranged), passes.streams(arranged, times=1)) == (count, streams)
    for one in arranged:
        assert (one.places[:16] == np.arange(16)).all()
        assert one.corners[-1] | one.places[-1] == 2**sites - 1


real_strings = st.dictionaries(st.integers(0, 13), st.sampled_from("XXYZ"), min_size=1, max_size=4).filter(
    lambda factors: list(factors.values()).count("Y") % 2 == 0 and set(factors.values()) != {"Z"}
)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(real_strings, min_size=1, max_size=30), st.sampled_from([2**6, 2**8, 2**12]), st.integers(1, 3))
def test_the_passes_together_apply_each_term_once(strings, tile, patterns):
    names = [" ".join(f"{axis}{site}" for site, axis in factors.items()) for factors in strings]
    terms = {name: 0.1 + k for k, name in enumerate([*names, *(f"X{site}" for site in range(14))])}
    machine, operator = operator_of(PauliSum(terms), 14)
    vector = np.random.default_rng(0).normal(size=patterns << 14)
    product = np.zeros_like(vector)
    for one in passes.arrange(operator.bands, len(vector), tile):
        i, j = one.corners[:, None] | one.places, np.arange(tile)
        assert (np.sort(i, axis=None) == np.arange(len(vector))).all()
        for term, (flips, signs, tile_flips, tile_signs) in enumerate(one.masks):
            if term < one.inside:
                sign = parity_signs(one.corners[:, None] & signs) * parity_signs(j & tile_signs)
                product[i] += one.coefficients[term] * sign * vector[i][:, j ^ tile_flips]
            else:
                product[i] += one.coefficients[term] * parity_signs(i & signs) * vector[i ^ flips]
    expected = sparse_matrix(machine.terms, 14) @ vector.reshape(patterns, -1).T
    np.testing.assert_allclose(product, expected.T.ravel(), atol=1e-10)


SCATTERED = {"Y0": 0.6, "X1": 0.7, "X0 Z6": 0.5, "Y1 Y6": 0.3, "X2": -0.3, "X3 Y5": 0.4, "X0 X1 X2 X3 X4 X5": 0.2}
# name: (sites, patterns, arguments)
CASES = {
    "disordered chain": (7, 2, {"hamiltonian": Ising(-1, Uniform(0, 1), 1.5), "tau": [0.08, -0.02]}),
    "complex terms": (7, 1, {"hamiltonian": PauliSum(SCATTERED), "attention": Attention(0.3, 0.2, "all"), "tau": 0.3}),
    "goe": (3, 5, {"hamiltonian": GOE(), "tau": [0.3, 0.1]}),
}


@on_device
@pytest.mark.parametrize("case", CASES)
def test_device_values_and_states_equal_the_dense_reference(case):
    sites, count, arguments = CASES[case]
    z = 1.0 - 2 * ((np.arange(count)[:, None] * 3 + 37) >> np.arange(sites) & 1)
    observables = ["X0", "Y1", "Z2", "Y0 Z1 X2", f"Y0 Y{sites - 1}"]
    ours, exact = (QuantumFeatures(**arguments, observables=observables, engine=name) for name in ("gpu", "dense"))
    found, expected = ours.fit_measure(z), exact.fit_measure(z)
    assert found.error.max() <= 1e-8
    assert (abs(found.values - expected.values) <= found.error + expected.error).all()
    np.testing.assert_allclose(ours.states(z[:1]), exact.states(z[:1]), rtol=0, atol=1e-8)


@on_device
def test_device_memory_admits_thirty_sites_on_eighty_gigabytes(monkeypatch):
    info = cuda.current_context().get_memory_info()._replace(total=80e9)
    monkeypatch.setattr(type(cuda.current_context()), "get_memory_info", lambda _: info)
    for arguments in ({}, {"tau": [1, 2, 3]}, {"hamiltonian": PauliSum({"Y0": 1.0})}):
        assert QuantumFeatures(engine="gpu", **arguments).plan(np.ones((2, 30))).cost.batch == 1
    with pytest.raises(Refusal, match=r"needs 138\.\d GB on a GPU that has 80.0 GB"):
        QuantumFeatures(engine="gpu").plan(np.ones((2, 32)))


def test_a_full_device_is_a_memory_error():
    with pytest.raises(MemoryError, match="too little free memory"), device.turn():
        raise RuntimeError("[2] Call to cuMemAlloc results in CUDA_ERROR_OUT_OF_MEMORY")


@off_device
def test_the_kernels_pass_in_the_simulator():
    suite = Path(__file__).with_name("test_conformance.py")
    own = [f"{__file__}::{name}" for name in globals() if name.startswith("test_device_")]
    command = [sys.executable, __file__, *own, *(f"{suite}::{name}" for name in CONFORMANCE)]
    done = subprocess.run(command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}, capture_output=True, text=True)
    assert re.search(rf"^{len(CASES) + 1 + len(CONFORMANCE)} passed(?!.*skipped)", done.stdout, re.MULTILINE), (
        done.stdout
    )


def signatures():
    def array(dtype, dimensions):
        return numba.types.Array(dtype, dimensions, "C")

    real, whole, truth = numba.float64, numba.int64, numba.boolean
    row, table, cube, indices = array(real, 1), array(real, 2), array(real, 3), array(whole, 1)
    yield kernels.begin, (table, cube, table, indices, whole)
    step = table, cube, table, whole, real, row, indices, row, truth, truth
    yield kernels.sweep, (*step, indices, indices, array(whole, 2), row, whole)
    yield kernels.fold_spare_bit, (cube, whole)
    yield kernels.measure, (table, whole, whole, indices, indices, array(truth, 1), cube)
    for dtype in (real, numba.complex128):
        yield matrix.advance, (array(dtype, 3), array(dtype, 4), array(dtype, 2), table, table, whole, real)


@pytest.mark.skipif(SIMULATED, reason="the simulator has no compiler")
def test_the_kernels_compile_and_keep_their_arrays_in_registers():
    from numba.cuda.cudadrv import nvvm

    if not nvvm.is_available():
        pytest.skip("needs NVIDIA's compiler, from the gpu extra or a CUDA toolkit")
    for kernel, signature in signatures():
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))
        assert ".entry" in ptx
        assert ".local" not in ptx


if __name__ == "__main__":
    # The simulator starts a Python thread for each CUDA thread. Tiny blocks also let 7 sites need several passes.
    kernels.THREADS, kernels.EACH, kernels.TILE = 2, 16, 32
    matrix.SIDE, matrix.REACH, matrix.SPAN, matrix.PADDED = 2, 2, 4, 5
    passes.LINE_BITS, passes.STREAMS, engine.SPAN = 2, 1, 64
    sys.setswitchinterval(1e-5)
    sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]]))
