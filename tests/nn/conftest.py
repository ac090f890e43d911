import pytest


@pytest.fixture(params=[False, True], ids=["eager", "jit"])
def jit(request):
    return request.param
