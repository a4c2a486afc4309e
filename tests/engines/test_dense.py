"""The reference engine against closed forms and QuTiP."""

import numpy as np
import pytest
import qutip

from eqcm import Attention, Ising, QuantumFeatures

SINGLE = {"X": qutip.sigmax(), "Y": qutip.sigmay(), "Z": qutip.sigmaz()}


@pytest.mark.parametrize("z", [1.0, -1.0, 0.4])
def test_one_spin_precesses_about_its_field(z):
    bx, bz, g1, tau = 0.7, 1.5, 2.0, 1.3
    field = np.array([bx, 0, bz - g1 * z])
    axis, angle, start = field / np.linalg.norm(field), 2 * np.linalg.norm(field) * tau, np.array([0, 0, z])
    along = axis * (axis @ start)
    expected = along + np.cos(angle) * (start - along) + np.sin(angle) * np.cross(axis, start)
    found = QuantumFeatures(Ising(Bx=bx, Bz=bz), Attention(g1=g1), tau=tau, engine="dense").fit_transform([[z]])
    np.testing.assert_allclose(found[0], [*expected, 1], atol=1e-13)


def operator(name, sites):
    placed = {int(factor[1:]): SINGLE[factor[0]] for factor in name.split() if factor != "I"}
    return qutip.tensor([placed.get(site, qutip.qeye(2)) for site in range(sites)])


@pytest.mark.parametrize("pairs", ["nearest", "all"])
def test_a_mixed_chain_matches_qutip(pairs):
    z, tau = np.array([0.9, -1.0, 0.2, -0.6]), 2.5
    features = QuantumFeatures(Ising(-1, 0.7, 1.5), Attention(0.3, 0.8, pairs), tau, "extended", engine="dense")
    found = features.fit_transform([z])[0]

    h = sum(0.7 * operator(f"X{k}", 4) + (1.5 - 0.3 * z[k]) * operator(f"Z{k}", 4) for k in range(4))
    for i, j in zip(*np.triu_indices(4, 1), strict=True):
        attended = pairs == "all" or j == i + 1
        h += (-1.0 * (j == i + 1) - 0.8 * attended * z[i] * z[j]) * operator(f"Z{i} Z{j}", 4)
    u = (-1j * tau * h).to("dense").expm()
    rho = u @ qutip.tensor([qutip.qdiags([(1 + value) / 2, (1 - value) / 2], 0) for value in z]) @ u.dag()

    expected = [qutip.expect(operator(name, 4), rho).real for name in features.get_feature_names_out()]
    np.testing.assert_allclose(found, expected, atol=1e-12)
    np.testing.assert_allclose(features.states([z])[0], rho.full(), atol=1e-12)
