"""The definitions on PyTorch, JAX and array-api-strict."""

import os
import subprocess
import sys

import numpy as np
import pytest

import iron_py as ip

RAMP = ip.phi_control(method="range", control_pts=[[0.5, 0, 0], [2, 0.3, 0.2], [6, 1, 0]])


@pytest.fixture
def jax():
    jax = pytest.importorskip("jax")
    yield jax
    jax.config.update("jax_enable_x64", False)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["torch", "jax", "array_api_strict"])
def tensor(request):
    """Makes a library's own array, with float64 on offer."""
    if request.param == "jax":
        jax = request.getfixturevalue("jax")
        jax.config.update("jax_enable_x64", True)
        return jax.numpy.asarray
    return pytest.importorskip(request.param).asarray


def host(array):
    return np.from_dlpack(array)


@pytest.mark.parametrize("shape", [(500,), (500, 1), (5, 20, 5)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_tensors_get_numpys_numbers_in_their_own_kind(tensor, shape, dtype, skewed):
    y = skewed[0].astype(dtype).reshape(shape)
    for ph in (skewed[2], RAMP):
        for function in (ip.phi, ip.sera_weights, lambda *a: ip.sera_weights(*a, step=0.3)):
            found, expected = function(tensor(y), ph), function(y.ravel(), ph).reshape(shape)
            assert type(found) is type(tensor(y))
            assert host(found).dtype == (np.float32 if dtype is np.float32 else np.float64)
            assert np.array_equal(host(found), expected.astype(host(found).dtype))
            assert np.array_equal(function(y, ph), expected)


@pytest.mark.parametrize("step", [0.001, 0.3, None])
def test_the_loss_is_sera_over_n_and_never_broadcasts(tensor, step, skewed):
    y, preds, ph = skewed
    expected = ip.sera(y, preds, ph=ph, step=step) / len(y)
    assert ip.sera_loss(y[:, None], preds, ph, step=step) == pytest.approx(expected, rel=1e-14)
    for trues, given in [
        (tensor(y), preds),
        (tensor(y), preds[:, None]),
        (tensor(y[:, None]), preds),
        (y, preds[:, None]),
        (tensor(y.reshape(50, 10)), preds.reshape(50, 10)),
    ]:
        loss = ip.sera_loss(trues, tensor(given), ph, step=step)
        assert (type(loss), loss.shape) == (type(tensor(y)), ())
        assert float(loss) == pytest.approx(expected, rel=1e-14)
    with pytest.raises(ValueError, match="Pass the targets first"):
        ip.sera_loss(tensor(preds), y, ph)
    with pytest.raises(ValueError, match="complex"):
        ip.sera_loss(y, tensor(preds + 1j), ph)
    for shape in ((1, 500), (250, 2)):
        with pytest.raises(ValueError, match="one prediction for each target"):
            ip.sera_loss(tensor(y), tensor(preds.reshape(shape)), ph)


@pytest.mark.parametrize("step", [0.3, None])
@pytest.mark.parametrize("ph", [RAMP, lambda y: y / (1 + y)])
def test_whole_weights_equal_repeats_and_hide_gaps(tensor, step, ph, rng):
    (y, preds), own = rng.lognormal(size=(2, 60)), rng.integers(4, size=60)
    terms = own * ip.sera_weights(y, ph, step=step) * (preds - y) ** 2
    area = ip.sera(y.repeat(own), preds.repeat(own), ph=ph, step=step)
    gaps = np.flatnonzero(own == 0)
    y[gaps[::2]], preds[gaps[::3]] = np.nan, np.nan
    for given, kind in [(tensor, tensor), (tensor, np.asarray), (np.asarray, np.asarray)]:
        for reduction, expected in {"mean": area / own.sum(), "sum": area, "none": terms}.items():
            options = {"step": step, "reduction": reduction}
            arguments = kind(y), given(preds[:, None]), ph
            found = ip.sera_loss(*arguments, sample_weight=kind(own), **options)
            assert found.shape == ((60, 1) if reduction == "none" else ())
            np.testing.assert_allclose(np.ravel(host(given(found))), expected, rtol=1e-13)
        assert float(ip.sera_loss(*arguments, sample_weight=kind(own < 0))) == 0
        assert np.isnan(float(ip.sera_loss(*arguments, sample_weight=kind(own + 1))))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("own", [[2, 0, 0, 0.5], [0, 0, 0, 0]])
def test_masked_gaps_leave_gradients_finite(torch, jax, own):
    y, preds, own = np.float32([[1, np.nan, 3, 7], [2, 5, np.nan, 4], own])
    slope = np.zeros(4)
    slope[::3] = 2 * (own * (preds - y))[::3] * ip.sera_weights(y[::3], RAMP) / 2.5

    def loss(p, t, w):
        return ip.sera_loss(t, p, RAMP, sample_weight=w)

    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend="aot_eager")
    for function in (loss, compiled):
        given = torch.tensor(preds, requires_grad=True)
        function(given, torch.tensor(y), torch.tensor(own)).backward()
        np.testing.assert_allclose(given.grad, slope, rtol=1e-6)
    np.testing.assert_allclose(jax.jit(jax.grad(loss))(preds, y, own), slope, rtol=1e-6)
    assert np.isfinite(jax.jit(jax.grad(loss, argnums=(1, 2)))(preds, y, own)).all()
    # A compiled call cannot raise, so a negative weight gives NaN.
    assert compiled(*map(torch.tensor, np.float32([[1, 2], [3, 4], [2, -1]]))).isnan()
    assert np.isnan(jax.jit(loss)(*np.float32([[1, 2], [3, 4], [2, -1]])))


@pytest.mark.parametrize("library", ["numpy", "torch", "jax.numpy"])
def test_the_loss_refuses_bad_options(library):
    array = pytest.importorskip(library).asarray
    y = array([1.0, 2, 3])
    faults = {"negative": [1, -1, 1], "missing": [1, np.nan, 1], "one weight for each": [1]}
    for message, own in faults.items():
        with pytest.raises(ValueError, match=f"sample_weight .*{message}"):
            ip.sera_loss(y, y, RAMP, sample_weight=array(own))
    with pytest.raises(ValueError, match="reduction must be one of"):
        ip.sera_loss(y, y, RAMP, reduction="average")


def test_a_long_batch_gets_the_definitions_weights(torch, rng):
    y = torch.tensor(rng.lognormal(size=2**20), dtype=torch.float32)  # enough for the table
    y[5], y[6] = torch.nan, torch.inf
    found = ip.sera_loss(y, y.double() + 1, RAMP, reduction="none")
    assert found[5:7].isnan().all()
    np.testing.assert_allclose(found[7:], ip.sera_weights(y, RAMP)[7:], rtol=1e-7)


@pytest.mark.filterwarnings("ignore")  # Tracers warn of every check of a shape.
def test_tracers_do_not_freeze_the_first_batchs_weights(torch, rng):
    from torch.fx.experimental.proxy_tensor import make_fx

    def loss(t, p):
        return ip.sera_loss(t, p, RAMP)

    class Loss(torch.nn.Module):
        forward = staticmethod(loss)

    first, second = torch.tensor(rng.lognormal(size=(2, 2, 30)))
    traces = [make_fx(loss)(*first), torch.export.export(Loss(), tuple(first)).module()]
    # PyTorch 2.16 no longer has this tracer, but users install whichever version they like.
    if hasattr(torch.jit, "trace"):
        traces.append(torch.jit.trace(loss, tuple(first)))
    for traced in traces:
        assert traced(*second).item() == pytest.approx(loss(*second).item(), rel=1e-14)
    batched = torch.vmap(loss)(first, second)
    np.testing.assert_allclose(batched, list(map(loss, first, second, strict=True)), rtol=1e-14)
    trues = first[0].requires_grad_()
    assert torch.autograd.gradcheck(lambda t: ip.sera_loss(t, second[0], RAMP, step=None), trues)


def test_scores_take_any_tensor(tensor, skewed):
    y, preds, ph = skewed
    assert ip.phi_control(tensor(y)) == ph
    assert np.array_equal(host(ip.phi(tensor(y))), ip.phi(y))
    assert ip.sera(tensor(y), {"a": tensor(preds)}, ph=ph) == ip.sera(y, {"a": preds}, ph=ph)
    assert ip.mae(tensor(y), tensor(preds)) == ip.mae(y, preds)


class Unread:
    """Offers the array API but has no memory to share, like a Dask array since Dask 2027.1."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __array_function__(self, function, types, args, kwargs):
        return NotImplemented

    def __array_namespace__(self, api_version=None):
        raise AssertionError("It was taken for a tensor.")


@pytest.mark.parametrize("library", ["dask", "another"])
def test_a_lazy_array_is_read_and_checked_like_a_list(library, skewed):
    y, preds, ph = skewed
    lazy = pytest.importorskip("dask.array").from_array if library == "dask" else Unread
    own = np.arange(500) % 3
    for call in [
        lambda given: ip.phi(given(y)),
        lambda given: ip.phi(given(y), lambda y: y / (1 + y)),
        lambda given: ip.sera_weights(given(y), ph),
        lambda given: ip.sera_weights(phi_trues=given(ph(y))),
        lambda given: ip.sera_loss(given(y), given(preds), ph, sample_weight=given(own)),
        lambda given: ip.skill(given(y), given(preds), ph),
        lambda given: ip.evaluate(y, given(preds), ph, by=given(own)).to_dict()["sera"],
    ]:
        found, expected = call(lazy), call(np.asarray)
        assert type(found) is type(expected)
        assert np.array_equal(found, expected)
    with pytest.raises(ValueError, match="y has missing"):
        ip.phi(lazy(np.array([1, np.nan])), ph)


def test_the_result_stays_on_its_device(skewed):
    xp, (y, preds, ph) = pytest.importorskip("array_api_strict"), skewed
    device = xp.Device("device1")  # from which nothing can be copied to NumPy
    trues = xp.asarray(y, device=device)
    assert ip.phi(trues, ph).device == ip.sera_weights(trues, ph).device == device
    assert ip.sera_loss(trues, xp.asarray(preds, device=device), ph).device == device


@pytest.mark.filterwarnings("ignore:torch.searchsorted")  # of the layout that vmap gives it
def test_torch_gradients_and_bfloat16(torch, skewed):
    y, preds, ph = skewed
    trues, given = torch.tensor(y), torch.tensor(preds[:, None], requires_grad=True)
    ip.sera_loss(trues, given, ph).backward()
    slope = 2 * ip.sera_weights(y, ph) * (preds - y) / len(y)
    np.testing.assert_allclose(given.grad.numpy().ravel(), slope, rtol=1e-14)
    assert (
        ip.sera(trues, given, ph=ph) == ip.sera(y, list(given), ph=ph) == ip.sera(y, preds, ph=ph)
    )
    half = given.bfloat16()
    exact = ip.sera(y, half.detach().double().numpy(), ph=ph)
    assert ip.sera(trues, half, ph=ph) == exact
    assert ip.sera_loss(trues, half, ph).item() == pytest.approx(exact / len(y), rel=1e-7)
    batched = torch.vmap(lambda t: ip.sera_weights(t, ph))(trues.reshape(5, -1))
    assert np.array_equal(batched.ravel(), ip.sera_weights(y, ph))
    # A meta tensor has no values, so any read or copy to the host would fail.
    assert ip.sera_loss(trues.to("meta"), given.to("meta"), ph).device.type == "meta"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*torch.jit")  # of PyTorch's own imports
@pytest.mark.parametrize("dynamic", [False, True])
def test_torch_compiles_the_loss_as_one_graph(dynamic, torch, skewed):
    y, preds, ph = skewed
    compiled = torch.compile(
        lambda t, p: ip.sera_loss(t, p, ph), fullgraph=True, dynamic=dynamic, backend="aot_eager"
    )
    narrow = torch.tensor(np.c_[y, preds][:77], dtype=torch.float32).T
    assert compiled(*narrow).item() == pytest.approx(ip.sera(*narrow, ph=ph) / 77, rel=1e-6)
    given = torch.tensor(preds, requires_grad=True)
    loss = compiled(torch.tensor(y), given)
    loss.backward()
    assert loss.item() == pytest.approx(ip.sera(y, preds, ph=ph) / len(y), rel=1e-14)
    np.testing.assert_allclose(given.grad, 2 * ip.sera_weights(y, ph) * (preds - y) / len(y))


def test_jax_without_float64(jax, rng):
    y, noise = rng.lognormal(size=(2, 100_000)).astype(np.float32)
    ph, preds, array = ip.phi_control(y), y + noise, jax.numpy.asarray
    loss, slope = jax.jit(jax.value_and_grad(lambda p, t: ip.sera_loss(t, p, ph)))(preds, y)
    assert float(loss) == pytest.approx(ip.sera(y, preds, ph=ph) / len(y), rel=1e-5)
    assert np.abs(ip.phi(array(y), ph) - ip.phi(y, ph)).max() < 1e-6
    gaps = np.abs(slope * len(y) / (2 * (preds - y)) - ip.sera_weights(y, ph))
    assert gaps.max() < 0.00101  # one step, for a case within rounding of a cut-off
    assert np.mean(gaps > 1e-5) < 0.002
    with pytest.raises(ValueError, match="use sera_loss"):
        jax.grad(lambda p: ip.sera(y, p, ph=ph))(array(preds))
    half = array(preds, dtype="bfloat16")
    assert ip.sera(y, half, ph=ph) == ip.sera(y, np.asarray(half).astype(float), ph=ph)
    for far in (1e20 * y.astype(float), 1e9 + y.astype(float)):
        with pytest.raises(ValueError, match="out of float32's range"):
            ip.phi(array(y), ip.phi_control(far))
    with pytest.warns(ip.RelevanceWarning, match="falls on the median"):
        assert ip.phi(array([0.0, 0, 0, 0, 5])).tolist() == [0, 0, 0, 0, 1]


@pytest.mark.slow
def test_jax_arrays_sharded_over_four_devices(jax):
    script = """
import jax, numpy as np, iron_py as ip
from jax.sharding import Mesh, NamedSharding, PartitionSpec
y = np.random.default_rng(0).lognormal(size=400).astype("f4")
ph = ip.phi_control(y)
for mesh in (Mesh(jax.devices(), ["rows"]), jax.make_mesh((4,), ("rows",))):
    trues = jax.device_put(y, NamedSharding(mesh, PartitionSpec("rows")))
    assert len(trues.devices()) == 4
    np.testing.assert_allclose(ip.phi(trues, ph), ip.phi(y, ph), atol=1e-6)
    np.testing.assert_allclose(ip.sera_weights(trues, ph), ip.sera_weights(y, ph), atol=1.01e-3)
    loss = lambda y, preds: ip.sera_loss(y, preds, ph)
    found = [f(t, 2 * trues) for f in (loss, jax.jit(loss)) for t in (y, trues)]
    np.testing.assert_allclose(found, ip.sera(trues, 2 * trues, ph=ph) / 400, rtol=1e-5)
"""
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=4", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | flags, check=True)
