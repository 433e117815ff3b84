import pytest
from hypothesis import HealthCheck, settings

from support import FULL, WAYS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300 if FULL else 40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=WAYS, ids=lambda way: way.name, scope="session")
def way(request):
    return request.param


@pytest.fixture(params=["cpu", "gpu"], scope="session")
def device(request):
    return request.param
