import numpy as np
import pytest

from eqcm import GOE, Attention, Ising, Matrix, PauliSum, Uniform, grid
from eqcm.physics import Machine
from eqcm.physics.pauli import sparse_matrix
from eqcm.physics.states import mixture

X, Y, Z = np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])


def test_site_zero_is_the_first_tensor_factor():
    matrix = sparse_matrix(PauliSum({"Z2 Y0": 2, "X1": -1}).declare(3), 3).toarray()
    np.testing.assert_array_equal(
        matrix, 2 * np.kron(np.kron(Y, np.eye(2)), Z) - np.kron(np.kron(np.eye(2), X), np.eye(2))
    )


def test_the_mixture_is_the_product_state():
    indices, weights = mixture(np.array([0.5, -1.0, -0.2]))
    expected = np.kron(np.kron([0.75, 0.25], [0, 1]), [0.4, 0.6])
    np.testing.assert_allclose(np.bincount(indices, weights, 8), expected)


def test_the_goe_has_the_stated_variances():
    h = GOE(variance=0.1).declare(10)
    np.testing.assert_array_equal(h, h.T)
    assert h[np.triu_indices(1024, 1)].var() == pytest.approx(0.1, rel=0.01)
    assert h.diagonal().var() == pytest.approx(0.2, rel=0.2)


def test_random_fields_follow_the_seed_and_not_one_another():
    def drawn(axes, **arguments):
        return [term.coefficient for term in Ising(**arguments).declare(5) if term.string.axes == axes]

    fields = drawn("Z", Bz=Uniform(2, 3), seed=1)
    assert fields == drawn("Z", Bz=Uniform(2, 3), J=Uniform(0, 1), seed=1) != drawn("Z", Bz=Uniform(2, 3), seed=2)
    assert 2 <= min(fields) < max(fields) <= 3


@pytest.mark.parametrize(
    ("hamiltonian", "pairs"),
    [
        (Ising(J=0, bonds="ring"), ((0, 1), (1, 2), (2, 3), (0, 3))),
        (Ising(bonds=grid(2, 2)), ((0, 1), (2, 3), (0, 2), (1, 3))),
        (PauliSum({"X0 X3": 1, "Y0 Y3": 1}), ((0, 3),)),
        (PauliSum({"X0": 1}), ((0, 1), (1, 2), (2, 3))),
        (GOE(), ((0, 1), (1, 2), (2, 3))),
    ],
)
def test_nearest_attention_follows_the_bonds(hamiltonian, pairs):
    assert Machine.build(4, hamiltonian, Attention(), [1], "local").pairs == pairs


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Matrix([[0, 1], [0, 0]]), "must be Hermitian"),
        (lambda: Matrix(np.eye(3)), r"shape \(3, 3\)"),
        (lambda: Matrix([[np.nan, 0], [0, 1]]), "NaN"),
        (lambda: PauliSum({"X0X1": 1}), "'X0X1' is not a Pauli string"),
        (lambda: PauliSum({"X0": 1j}), "coefficient of 'X0'.*real"),
        (lambda: Ising(bonds="rign"), "Did you mean 'ring'"),
        (lambda: Ising(bonds=[(0, 1), (1, 0)]), "each pair once"),
        (lambda: Ising(Bx="strong"), "Bx must be a number"),
        (lambda: GOE(variance=-1), "variance.*at least 0; got -1"),
        (lambda: Attention(pairs="neighbours"), "pairs must be one of 'nearest', 'all'"),
    ],
)
def test_a_bad_declaration_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
