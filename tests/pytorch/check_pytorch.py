"""PyTorch on `cuda` against PyTorch on the CPU. It needs `softwarp run`, and two devices."""

import copy
import threading
import time

import pytest
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention as attend
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def trained(model, x, device, **options):
    model = copy.deepcopy(model).to(device)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-2, eps=1e-4, **options)
    for _ in range(3):
        optimiser.zero_grad()
        output = model(x.to(device))
        (output[0] if isinstance(output, tuple) else output).sin().mean().backward()
        optimiser.step()
    return model.state_dict()


MODELS = {
    "convolutions": lambda: nn.Sequential(nn.Conv1d(6, 4, 3), nn.BatchNorm1d(4), nn.MaxPool1d(2), nn.Linear(3, 2)),
    "lstm": lambda: nn.LSTM(8, 5, 2), "gru": lambda: nn.GRU(8, 5, bidirectional=True),
    "transformer": lambda: nn.TransformerEncoderLayer(8, 1, 16, dropout=0), "rms": lambda: nn.Sequential(nn.Linear(8, 8), nn.RMSNorm(8)),
}  # fmt: skip


@pytest.mark.parametrize("options", [{"foreach": True}, {"fused": True}], ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_training(name, options):
    torch.backends.cudnn.enabled = True
    model, x = MODELS[name](), torch.randn(4, 6, 8)
    assert_close(trained(model, x, "cuda", **options), trained(model, x, "cpu"), check_device=False, atol=1e-4, rtol=1e-3)  # fmt: skip


def test_autocast_with_a_scaler():
    model, x, scaler = nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8)).cuda(), torch.randn(4, 8).cuda(), torch.GradScaler(init_scale=2.0**40)  # fmt: skip
    optimiser, before = torch.optim.SGD(model.parameters(), 1), model[0].weight.clone()
    with torch.autocast("cuda"):
        assert model[0](x).dtype is torch.float16 and model[0](x).softmax(0).dtype is torch.float32
        scaler.scale(model(x).sin().sum()).backward()
    scaler.step(optimiser)
    scaler.update()
    assert scaler.get_scale() == 2.0**39 and model[0].weight.equal(before)


@pytest.mark.parametrize("backend", [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION])
@pytest.mark.parametrize("scale", [None, 0.0])
def test_fused_attention(backend, scale):
    def with_gradients(*inputs):
        inputs = [each.detach().requires_grad_() for each in inputs]
        output = attend(*inputs, is_causal=scale is None, scale=scale)
        return [each.float().cpu() for each in (output, *torch.autograd.grad(output.sin().sum(), inputs))]  # fmt: skip

    inputs = torch.randn(3, 2, 2, 9, 16).half()
    with sdpa_kernel(backend):
        found = with_gradients(*inputs.cuda())
    assert_close(found, with_gradients(*inputs.float()), atol=2e-2, rtol=1e-2)


@pytest.mark.parametrize("backend", [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION])
def test_attention_over_packed_sequences(backend):
    pieces = [torch.randn(length, 2, 16).half() for length in (5, 9, 2)]
    packed = torch.nested.nested_tensor(pieces, layout=torch.jagged, device="cuda", requires_grad=True)  # fmt: skip
    with sdpa_kernel(backend):
        output = attend(*[packed.transpose(1, 2)] * 3, is_causal=True).transpose(1, 2)
    output.values().sin().sum().backward()
    for piece, found, gradient in zip(pieces, output.unbind(), packed.grad.unbind(), strict=True):
        alone = piece.float().requires_grad_()
        expected = attend(*[alone.transpose(0, 1)] * 3, is_causal=True).transpose(0, 1)
        expected.sin().sum().backward()
        assert_close([found.float().cpu(), gradient.float().cpu()], [expected, alone.grad], atol=2e-2, rtol=1e-2)  # fmt: skip


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_a_causal_mask_from_the_end(dtype):
    query, key = torch.randn(1, 2, 3, 16).to(dtype), torch.randn(1, 2, 7, 16).to(dtype)
    expected = attend(query, key, key, torch.ones(3, 7, dtype=torch.bool).tril(4))
    found = attend(query.cuda(), key.cuda(), key.cuda(), causal_lower_right(3, 7))
    assert_close(found.cpu(), expected, atol=1e-2, rtol=1e-2)


def test_an_encoder_that_nests_its_padded_input():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, batch_first=True), 1).eval()
    x, padding = torch.randn(2, 3, 16), torch.tensor([[False, False, True], [False] * 3])
    with torch.no_grad():
        expected = encoder(x, src_key_padding_mask=padding)
        assert_close(encoder.cuda()(x.cuda(), src_key_padding_mask=padding.cuda()).cpu(), expected)


def test_generators_have_their_own_state():
    on_cpu, state = torch.get_rng_state(), torch.cuda.get_rng_state()
    first, second = (nn.functional.dropout(torch.rand(99, device="cuda")) for _ in range(2))
    assert on_cpu.equal(torch.get_rng_state()) and not first.equal(second)
    torch.cuda.set_rng_state(state)
    assert first.equal(nn.functional.dropout(torch.rand(99, device="cuda")))
    own = [torch.randn(9, device="cuda", generator=torch.Generator("cuda").manual_seed(s)) for s in (1, 1, 2)]  # fmt: skip
    assert own[0].equal(own[1]) and not own[0].equal(own[2])


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        (lambda x: x + torch.ones(2), "same device"),
        (lambda x: torch.quantize_per_tensor(x.float(), 0.1, 0, torch.qint8), "quantised"),
        (lambda x: x + x.to("cuda:1"), "same device"),
        (lambda x: torch.ones(()).add_(x.sum()), "same device"),
        (lambda x: x.long() @ x.long(), "not implemented for 'Long'"),
        (lambda x: x.half() @ x, "dtype"),
        (lambda x: torch.linalg.cholesky(x.half()), "Half"),
        (lambda x: x.uniform_(generator=torch.Generator()), "'cuda' device type for generator"),
        (lambda x: x.numpy(), "convert cuda"),
    ],
)
def test_what_cuda_refuses(mistake, complaint):
    with pytest.raises((RuntimeError, TypeError), match=complaint):
        mistake(torch.ones(2, 2, device="cuda"))


def test_an_output_that_grows_leaves_its_neighbour_alone():
    x, out = torch.arange(6.0, device="cuda"), torch.empty(0, device="cuda")
    assert torch.mul(x, torch.tensor(2), out=out) is out and out.tolist() == [0, 2, 4, 6, 8, 10]
    torch.neg(x[:2], out=x[2:4])
    assert x.tolist() == [0, 1, 0, -1, 4, 5]


def test_sparse_tensors_and_half_transforms():
    x = torch.randn(8, 8).relu()
    for sparse in (x.cuda().to_sparse(), x.cuda().to_sparse_csr()):
        assert_close(((sparse * 2) @ x.cuda()).cpu(), 2 * x @ x)
    assert_close(torch.fft.rfft(x.cuda().half()).cfloat().cpu(), torch.fft.rfft(x), atol=1e-2, rtol=1e-2)  # fmt: skip


def test_an_operator_waits_for_its_stream():
    x, pinned, stream = (
        torch.zeros(1, device="cuda"),
        torch.ones(1).pin_memory(),
        torch.cuda.Stream(),
    )
    with torch.cuda.stream(stream):
        torch.cuda._sleep(200_000_000)
        assert not stream.query()
        x.untyped_storage().copy_(pinned.untyped_storage(), non_blocking=True)
        assert (x + 1).item() == 2


def test_a_graph_repeats_its_operators():
    model, x, graph = (
        nn.Linear(4, 3).cuda(),
        torch.zeros(2, 4, device="cuda"),
        torch.cuda.CUDAGraph(),
    )
    steps = torch.zeros((), device="cuda")
    with torch.cuda.graph(graph):
        y, noise = model(x).relu(), torch.rand(5, device="cuda")
        (gradient,) = torch.autograd.grad(y.sum(), model.bias)
        steps += 1
    assert steps == 0
    noises = []
    for _ in range(2):
        x.normal_()
        graph.replay()
        assert_close((y, gradient), (model(x).relu(), (model(x) > 0).float().sum(0)))
        noises.append(noise.tolist())
    assert steps == 2 and noises[0] != noises[1]


def test_a_loader_with_workers_and_pinned_memory():
    loader = torch.utils.data.DataLoader(torch.arange(8.0), 2, num_workers=1, pin_memory=True)
    assert sum(batch.cuda(non_blocking=True).sum() for batch in loader if batch.is_pinned()) == 28


def test_the_profiler_sees_the_operators():
    with torch.profiler.profile() as profile:
        torch.ones(2, device="cuda").sin()
    assert "aten::sin" in profile.key_averages().table()


def test_threads_allocate_and_ask_at_once():
    end, counts = time.monotonic() + 2, []

    def repeat(action):
        count = 0
        while time.monotonic() < end:
            action()
            count += 1
        counts.append(count)

    actions = (lambda: (torch.ones(1 << 20, device="cuda"), torch.cuda.empty_cache()), torch.cuda.memory_stats)  # fmt: skip
    threads = [threading.Thread(target=repeat, args=[action]) for action in actions]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(counts) == 2 and min(counts) > 0


def test_compile():
    def function(x):
        return (x.sin() @ x).softmax(-1)

    x = torch.randn(16, 16)
    assert_close(torch.compile(function)(x.cuda()).cpu(), function(x))


def _rank(rank, folder, x, model):
    from torch.distributed.fsdp import fully_shard

    torch.cuda.set_device(rank)
    torch.distributed.init_process_group("nccl", f"file://{folder}/store", rank=rank, world_size=2)
    whole = copy.deepcopy(model)
    whole(x).sin().mean().backward()
    synchronised = nn.SyncBatchNorm.convert_sync_batchnorm(model).cuda()
    for wrap in (nn.parallel.DistributedDataParallel, fully_shard):
        wrapped = wrap(copy.deepcopy(synchronised))
        wrapped(x.chunk(2)[rank].cuda()).sin().mean().backward()
        for ours, theirs in zip(wrapped.parameters(), whole.parameters(), strict=True):
            assert_close(getattr(ours.grad, "full_tensor", ours.grad.clone)().cpu(), theirs.grad)
    torch.distributed.destroy_process_group()


def test_two_ranks_give_the_gradients_of_one(tmp_path):
    model = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Linear(6, 2))
    torch.multiprocessing.spawn(_rank, (tmp_path, torch.randn(8, 4), model), nprocs=2)
