import pytest
from random_kernels.judge import PRODUCERS, disagreements, kernels_for
from support import variants


@pytest.mark.parametrize("producer", PRODUCERS)
def test_each_compilers_kernels_agree_with_the_host(producer):
    first = 100 * list(PRODUCERS).index(producer)
    count = 1 if producer.endswith("-G") else 4  # which take ten times as long to compile
    assert disagreements(kernels_for(producer, first, count, optimised=True), producer) == []


@pytest.mark.parametrize("variant", variants.VARIANTS)
def test_kernels_agree_with_the_host_under_each_switch(variant, monkeypatch):
    variants.select(monkeypatch, variant)
    first = 1000 + 10 * list(variants.VARIANTS).index(variant)
    producer = "gcn3" if variant in variants.FOR_GCN3 else "nvrtc"
    kernels = kernels_for(producer, first, 1 if variant.startswith("no-") else 2, optimised=True)
    assert disagreements(kernels, producer) == []
