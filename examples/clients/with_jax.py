"""softwarp run -- python with_jax.py"""

import jax
import jax.numpy as jnp
import numpy as np

assert jax.default_backend() == "gpu"
x = jnp.arange(1000.0)
print(f"sum: {(2 * x + 1).sum():.0f}")

a = jax.random.normal(jax.random.key(0), (32, 32))
same = np.asarray(a)
np.testing.assert_array_equal(jnp.sort(a), np.sort(same))
np.testing.assert_allclose(jax.grad(lambda a: jnp.sin(a).sum())(a), np.cos(same), atol=1e-6)
np.testing.assert_allclose(jnp.matmul(a, a, precision="highest"), same @ same, atol=1e-4)
np.testing.assert_allclose(jnp.convolve(a[0], a[1]), np.convolve(same[0], same[1]), atol=1e-4)
np.testing.assert_allclose(jnp.fft.fft(a), np.fft.fft(same), atol=1e-4)
np.testing.assert_allclose(jnp.linalg.svdvals(a), np.linalg.svdvals(same), atol=1e-4)
